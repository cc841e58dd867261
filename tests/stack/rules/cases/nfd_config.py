CASES = [
    (
        "nfd-config-is-a-map",
        {"nfd": {"worker": {"config": "core:\n  sleepInterval: 30s\n"}}},
        {"nfd": {"worker": {"config": {"core": {"sleepInterval": "30s"}}}}},
    ),
]
