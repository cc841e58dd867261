"""Oracle's Kubernetes Engine: node pools and add-ons."""
