name: canary-driver
description: Tries a new driver on one node, then brings it to the others
runtime: python
