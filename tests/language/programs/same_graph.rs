//! Prints the two halves of relu(x @ w + 1), swapped.

use ge::es::all::{ConcatV2, MatMul, Relu, Split};
use ge::es::{GraphBuilder, InputSpec};
use ge::{Session, Tensor};

fn main() -> ge::Result<()> {
    let builder = GraphBuilder::new("same");
    let x = builder.create_input(0, InputSpec::named("x").shape([2, 3]))?;
    let w = Tensor::new(&[3, 2], vec![1f32, 2.0, -1.0, 0.5, 0.25, -3.0])?;
    let y = Relu((MatMul(&x, w).build()? + 1)?).build()?;
    let halves = Split(1, &y).y_num(2).build()?;
    let graph = builder.build_with_outputs([&ConcatV2(halves.iter().rev(), 0).build()?])?;

    let session = Session::new();
    session.add_graph(0, &graph)?;
    let feed = Tensor::new(&[2, 3], vec![1f32, -2.0, 3.0, 0.5, 4.0, -1.0])?;
    for value in session.run_graph(0, &[feed])?[0].to_f64s().unwrap() {
        println!("{value}");
    }
    Ok(())
}
