"""The verifier in front of programs and people: an HTTP server, a demo, and a handler for Inference Endpoints."""
