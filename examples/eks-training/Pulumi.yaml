name: eks-training
description: A training pool of p5 nodes with EFA, under Karpenter
runtime: python
