"""The Share menu: links, scene files and pictures."""
