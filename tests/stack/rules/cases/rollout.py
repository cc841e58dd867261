ON = {"rollout": {}}

CASES = [
    ("rollout-overruled", {**ON, "driver": {"upgradePolicy": {"maxUnavailable": 2}}}, ON),
    ("rollout-overruled", {**ON, "driver": {"upgradePolicy": {"autoUpgrade": False}}}, ON),
    ("rollout-overruled", {**ON, "sandboxWorkloads": {"enabled": True}}, ON),
    (
        "rollout-overruled",
        {**ON, "nvidiaDrivers": [{"name": "a", "upgradePolicy": {"maxUnavailable": 1}}]},
        {**ON, "nvidiaDrivers": [{"name": "a", "inherit": False, "version": "580.95.05"}]},
    ),
    ("rollout-overruled", {**ON, "okeAddons": {}}, {"okeAddons": {}}),
    ("rollout-never-starts", {"rollout": {"wave": "0%"}}, {"rollout": {"wave": "10%"}}),
    ("rollout-setting-ignored", {"rollout": {"canary": 2, "canaryNodes": ["a"]}}, {"rollout": {"canaryNodes": ["a"]}}),
    ("rollout-setting-ignored", {**ON, "driver": {"upgradePolicy": {"maxParallelUpgrades": 4}}}, ON),
    ("driver-upgrade-too-wide", {"rollout": {"wave": "50%"}}, {"rollout": {"wave": "25%"}}),
    ("upgrade-never-starts", {"driver": {"upgradePolicy": {"maxUnavailable": "0%"}}}, ON),
    ("rollout-not-run", {**ON, "wait": {"enabled": False}}, ON),
]
