"""Models of images and video."""

import timm
import torch
import transformers
from torch import Tensor, nn
from torchvision import models
from torchvision.models import detection, segmentation, video
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from .recipe import Recipe


def _image(side: int) -> dict[str, Tensor]:
    return {"image": torch.randn(1, 3, side, side)}


def mobilenet_v3() -> Recipe:
    return Recipe(models.mobilenet_v3_large(), _image(224))


def efficientnet_b0() -> Recipe:
    return Recipe(timm.create_model("efficientnet_b0"), _image(224))


def shufflenet_v2() -> Recipe:
    return Recipe(models.shufflenet_v2_x1_0(), _image(224))


def ghostnet() -> Recipe:
    return Recipe(timm.create_model("ghostnet_100"), _image(224))


def convnext_nano() -> Recipe:
    return Recipe(timm.create_model("convnext_nano"), _image(224), dynamo=True)


def densenet_121() -> Recipe:
    return Recipe(models.densenet121(), _image(224))


def resnext_50() -> Recipe:
    return Recipe(timm.create_model("resnext50_32x4d"), _image(160))


def inception_v3() -> Recipe:
    return Recipe(timm.create_model("inception_v3"), _image(224))


def deit_tiny() -> Recipe:
    return Recipe(timm.create_model("deit_tiny_patch16_224"), _image(224), dynamo=True)


def swin_tiny() -> Recipe:
    return Recipe(timm.create_model("swin_tiny_patch4_window7_224"), _image(224))


def mobilevit() -> Recipe:
    return Recipe(timm.create_model("mobilevit_xs"), _image(256))


def _detector(model: nn.Module, side: int) -> Recipe:
    def detect(model: nn.Module, image: Tensor) -> tuple[Tensor, ...]:
        (found,) = model([image])
        return found["boxes"], found["scores"], found["labels"]

    return Recipe(model, {"image": torch.rand(3, side, side)}, detect)


def ssdlite() -> Recipe:
    model = detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=21, score_thresh=0.2, detections_per_img=50
    )
    return _detector(model, 320)


def faster_rcnn() -> Recipe:
    model = detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, num_classes=21, box_detections_per_img=50
    )
    return _detector(model, 320)


def retinanet() -> Recipe:
    backbone = resnet_fpn_backbone(backbone_name="resnet18", weights=None, returned_layers=[3, 4])
    sizes, ratios = ((32, 48), (64, 96), (128, 192)), ((0.5, 1.0, 2.0),) * 3
    model = detection.RetinaNet(
        backbone,
        num_classes=20,
        min_size=224,
        anchor_generator=detection.anchor_utils.AnchorGenerator(sizes, ratios),
        topk_candidates=200,
        detections_per_img=50,
    )
    return _detector(model, 224)


def deeplab_v3() -> Recipe:
    model = segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)
    return Recipe(model, _image(320), lambda model, image: model(image)["out"])


def lr_aspp() -> Recipe:
    model = segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    return Recipe(model, _image(512), lambda model, image: model(image)["out"])


def segformer() -> Recipe:
    config = transformers.SegformerConfig(num_labels=150)
    model = transformers.SegformerForSemanticSegmentation(config)
    return Recipe(model, _image(256), lambda model, image: model(image).logits)


class _Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class _Skipped(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, super().forward(x)], 1)


def unet() -> Recipe:
    def twice(inputs: int, outputs: int) -> nn.Module:
        def once(inputs: int) -> list[nn.Module]:
            return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]

        return nn.Sequential(*once(inputs), *once(outputs))

    def below(width: int) -> list[nn.Module]:
        inner = below(2 * width) if width < 128 else []
        up = nn.ConvTranspose2d(2 * width, width, 2, 2)
        branch = _Skipped(nn.MaxPool2d(2), twice(width, 2 * width), *inner, up)
        return [branch, twice(2 * width, width)]

    return Recipe(nn.Sequential(twice(3, 16), *below(16), nn.Conv2d(16, 3, 1)), _image(192))


def style_transfer() -> Recipe:
    """The network of Johnson, Alahi and Fei-Fei."""

    def conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
        padding = nn.ReflectionPad2d(kernel // 2)
        return nn.Sequential(padding, nn.Conv2d(inputs, outputs, kernel, stride))

    def norm(width: int) -> nn.Module:
        return nn.InstanceNorm2d(width, affine=True)

    def block() -> nn.Module:
        return _Residual(conv(128, 128, 3), norm(128), nn.ReLU(), conv(128, 128, 3), norm(128))

    layers = [conv(3, 32, 9), norm(32), nn.ReLU()]
    for width in (64, 128):
        layers += [conv(width // 2, width, 3, 2), norm(width), nn.ReLU()]
    layers += [block() for _ in range(5)]
    for width in (64, 32):
        layers += [nn.ConvTranspose2d(2 * width, width, 3, 2, 1, 1), norm(width), nn.ReLU()]
    return Recipe(nn.Sequential(*layers, conv(32, 3, 9), nn.Tanh()), _image(128))


def edsr() -> Recipe:
    """Super-resolution by two, with eight blocks."""

    def conv(inputs: int = 64, outputs: int = 64) -> nn.Module:
        return nn.Conv2d(inputs, outputs, 3, padding=1)

    body = _Residual(*(_Residual(conv(), nn.ReLU(), conv()) for _ in range(8)), conv())
    model = nn.Sequential(conv(3), body, conv(64, 256), nn.PixelShuffle(2), conv(64, 3))
    return Recipe(model, _image(56))


def r3d_18() -> Recipe:
    return Recipe(video.r3d_18(), {"clip": torch.randn(1, 3, 4, 64, 64)})


def r2plus1d_18() -> Recipe:
    return Recipe(video.r2plus1d_18(), {"clip": torch.randn(1, 3, 4, 64, 64)})
