"""An HTTP server, a Gradio demo, and a handler for Inference Endpoints."""
