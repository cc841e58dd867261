"""Pools whose nodes Karpenter creates, on EKS and AKS."""
