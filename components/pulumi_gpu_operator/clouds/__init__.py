"""Node pools in the clouds, and OKE's add-ons."""
