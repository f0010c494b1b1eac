//! `gemm-benchmark THREADS ROUNDS [MxKxN]...` prints one JSON object for the processor's peak and
//! one for each shape. Both libraries get their right side packed beforehand.

mod peak;

use std::thread::sleep;
use std::time::{Duration, Instant};

use ge_kernels::gemm::{Epilogue, Matrix, Packed, Rhs, matmul};
use ge_kernels::{Isa, pool};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::NdTensorView;

/// Longer than either library's threads spin.
const PAUSE: Duration = Duration::from_millis(20);
const BURST: Duration = Duration::from_millis(25);

/// The median seconds of a call, over a short burst.
fn burst(mut call: impl FnMut()) -> f64 {
    sleep(PAUSE);
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < 3 || start.elapsed() < BURST {
        let before = Instant::now();
        call();
        times.push(before.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

/// Our best burst and the peer's.
fn compare([m, k, n]: [usize; 3], rounds: usize) -> (f64, f64) {
    let values = |count| (0..count).map(|i| (i * 7919 % 1009) as f32 / 1009.0 - 0.5).collect();
    let (a, b): (Vec<f32>, Vec<f32>) = (values(m * k), values(k * n));
    let (mut ours, mut theirs) = (vec![0.0; m * n], vec![0.0; m * n]);
    let packed = Packed::new(Matrix::new(&b, k, n));
    let peer = GemmExecutor::<f32, f32, f32>::new();
    let peer_b = NdTensorView::from_data([k, n], &b[..]);
    let peer_packed = peer.prepack_b(peer_b);
    let mut best = (f64::MAX, f64::MAX);
    for _ in 0..rounds {
        best.0 = best.0.min(burst(|| {
            matmul(Matrix::new(&a, m, k), Rhs::Packed(&packed), &Epilogue::default(), &mut ours, n);
        }));
        // The peer's vector-matrix path takes only an unpacked right side: it gets the faster.
        for b in [GemmInputB::Packed(&peer_packed), GemmInputB::Unpacked(peer_b)] {
            let a = GemmInputA::Unpacked(NdTensorView::from_data([m, k], &a[..]));
            let call = || peer.gemm(&mut theirs, a, b, GemmOptions::default()).unwrap();
            best.1 = best.1.min(rayon::scope(|_| burst(call)));
        }
    }
    assert!(ours.iter().zip(&theirs).all(|(x, y)| (x - y).abs() < 1e-3), "the results differ");
    best
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [threads, rounds, shapes @ ..] = &arguments[..] else {
        return Err("usage: gemm-benchmark THREADS ROUNDS [MxKxN]...".into());
    };
    let (threads, rounds) = (threads.parse()?, rounds.parse()?);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let peak = peak::gigaflops(threads).map_or("null".into(), |peak| peak.to_string());
    println!(r#"{{"isa": "{}", "gigaflops": {peak}}}"#, Isa::active().name());
    for shape in shapes {
        let sizes = shape.split('x').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
        let sizes = sizes.try_into().map_err(|_| format!("{shape:?} is not MxKxN"))?;
        let (ours, theirs) = pool::with_threads(threads, || compare(sizes, rounds));
        println!(r#"{{"shape": {sizes:?}, "ours": {ours}, "rten-gemm": {theirs}}}"#);
    }
    Ok(())
}
