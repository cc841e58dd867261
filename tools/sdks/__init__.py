"""Generates the TypeScript and Go SDKs and compiles programs against them, with tools that it installs on first use."""
