"""Amazon's Elastic Kubernetes Service."""
