"""Generate training claims for a domain, and filter them (Pan et al., section 4.2)."""
