"""Learning which change solved a failed command, and giving it when the error comes back."""
