"""Models that PyTorch exports with seeded weights. Run `python -m benchmarks.models --help`."""

# Each name is that of a function in `zoo`, and has its kind beside it.
TUNED = {
    "mobilenet-v3": "mobile CNN",
    "efficientnet-b0": "mobile CNN",
    "shufflenet-v2": "mobile CNN",
    "convnext-nano": "large CNN",
    "densenet-121": "large CNN",
    "resnext-50": "large CNN",
    "deit-tiny": "vision transformer",
    "swin-tiny": "vision transformer",
    "ssdlite": "detection",
    "faster-rcnn": "detection",
    "deeplab-v3": "segmentation",
    "segformer": "segmentation",
    "unet": "image to image",
    "style-transfer": "image to image",
    "r3d-18": "video",
    "whisper-encoder": "speech",
    "wav2vec2": "speech",
    "lstm-tagger": "recurrent",
    "deberta-v3": "text encoder",
    "llama-prompt": "text decoder",
    "qwen3-step": "text decoder",
    "dlrm": "recommendation",
    "gcn": "graph network",
    "top-p-sampling": "sampling",
}
# These show whether the tuning carries over, so never profile them or tune on them.
ASIDE = {
    "ghostnet": "mobile CNN",
    "inception-v3": "large CNN",
    "mobilevit": "vision transformer",
    "retinanet": "detection",
    "lr-aspp": "segmentation",
    "edsr": "image to image",
    "r2plus1d-18": "video",
    "deep-speech": "speech, recurrent",
    "t5": "text encoder and decoder",
    "gat": "graph network",
}
