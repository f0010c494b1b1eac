//! Resizing and sampling. A coordinate is a float that is whole at the centre of a pixel.

mod filter;
mod grid;
mod resize;

use crate::Table;
use grid::grid_sample;
use resize::{resize, tensorflow_resize};

pub(crate) const OPERATORS: Table = &[
    ("ResizeBilinearV2", |cx| tensorflow_resize(cx, true)),
    ("ResizeBilinearV2D", |cx| tensorflow_resize(cx, true)),
    ("ResizeNearestNeighborV2", |cx| tensorflow_resize(cx, false)),
    ("ResizeNearestNeighborV2D", |cx| tensorflow_resize(cx, false)),
    ("Resize", resize),
    ("OnnxResize", resize),
    ("GridSample", grid_sample),
];
