name: air-gapped-infiniband
description: Training across nodes over InfiniBand, with no internet access
runtime: python
