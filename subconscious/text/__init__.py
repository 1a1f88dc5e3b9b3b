"""What we know of human language: scripts, sentences, search terms, and the cues of each kind of statement."""
