"""Dataset construction, LoRA training, model serving and adapter evaluation."""
