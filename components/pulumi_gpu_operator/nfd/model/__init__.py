"""Node Feature Discovery's settings and custom resources."""
