"""From a Jsonnet file to checked options and built components."""
