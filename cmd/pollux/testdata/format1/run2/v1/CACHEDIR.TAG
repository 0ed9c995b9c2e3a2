Signature: 8a477f597d28d172789f06886806bc55
# Backup programs may pass over this Pollux cache.
