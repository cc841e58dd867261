"""What knows no product: settings, unknown values, findings, rules, releases and Kubernetes' own types."""
