ignored:
  # The distributions drop old package versions, so a pinned one would stop the build after a security update.
  - DL3008
