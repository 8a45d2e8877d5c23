"""Read and check the YAML files of a project."""
