use std::fmt::Write;
use std::sync::Arc;

use ge_ir::{Code, Tensor};
use ge_prim::Program;

use super::{Dice, Plan, assert_agrees, parse, plan};
use crate::lock;
use crate::plan::{Cache, Caller, Loan};

fn run(program: &Program, plan: &Plan, inputs: &mut [Tensor]) -> ge_ir::Result<Vec<Tensor>> {
    plan.run(&program.bind(inputs).unwrap(), inputs, Caller::default())
}

#[test]
fn a_cache_is_updated_in_place_only_while_nothing_else_holds_it() {
    let program = parse(
        "cache = input f32[3,2]; at = input i64[1,1]; row = input f32[1,2]
         new = scatter cache at row 0; total = reduce new sum [0]; return new, total",
    );
    let plan = plan(&program);
    let step = |mut cache: Tensor, at: i64| {
        let loans = Vec::from_iter(Loan::new(0, &mut cache, true));
        let row = Tensor::new(&[1, 2], vec![at as f32 + 1.0; 2]).unwrap();
        let mut inputs = [cache, Tensor::new(&[1, 1], vec![at]).unwrap(), row];
        let (sizes, caller) =
            (program.bind(&inputs).unwrap(), Caller { loans: &loans, ..Caller::default() });
        plan.run(&sizes, &mut inputs, caller).unwrap().swap_remove(0)
    };
    let first = step(Tensor::new(&[3, 2], vec![0f32; 6]).unwrap(), 0);
    let address = first.bytes().as_ptr();
    let second = step(first, 1);
    assert_eq!(second.bytes().as_ptr(), address);
    let third = step(second.clone(), 2);
    assert_eq!(second.to_f64s().unwrap(), [1.0, 1.0, 2.0, 2.0, 0.0, 0.0]);
    assert_eq!(third.to_f64s().unwrap(), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
}

#[test]
fn plans_share_packed_weights_until_the_last_is_dropped() {
    let program =
        parse("x = input f32[n,40]; w = const f16[40,9]; c = cast w f32; y = matmul x c; return y");
    let cache = Arc::<Cache>::default();
    let holders =
        || lock(&cache.weights).values().map(|weight| weight.strong_count()).collect::<Vec<_>>();
    let plans = [0, 1].map(|_| Plan::new(&program, &cache).unwrap());
    assert_eq!(holders(), [2]);
    drop(plans);
    assert_eq!(holders(), [0]);
}

#[test]
fn a_huge_broadcast_takes_no_memory_until_it_is_returned() {
    let huge =
        "x = input f32[2]; c = const f32[] 3; wide = broadcast c [1000000,1000000]; all = neg wide";
    let program = parse(&format!("{huge}; part = slice all [5:1,7:2]; y = add x part; return y"));
    let y = run(&program, &plan(&program), &mut [Tensor::vector(vec![1f32, 2.0])]).unwrap();
    assert_eq!(y[0].to_f64s().unwrap(), [-2.0, -1.0]);
    let program = parse(&format!("{huge}; return all"));
    let problem =
        run(&program, &plan(&program), &mut [Tensor::vector(vec![1f32, 2.0])]).unwrap_err();
    assert_eq!(problem.code, Code::Limit);
}

#[test]
fn unaligned_inputs_and_constants_are_read() {
    let odd = |tensor: &Tensor| {
        let bytes = bytes::Bytes::from([&[0], &tensor.bytes()[..]].concat()).slice(1..);
        Tensor::from_bytes(tensor.data_type(), tensor.shape(), bytes).unwrap()
    };
    let mut program = parse(
        "x = input f32[n,90]; w = const f32[90,90]; bias = const f32[90]; at = const i64[2] 5 1
         p = matmul x w; y = add p bias; rows = gather w at 0; return y, rows",
    );
    for value in &mut program.values {
        if let ge_prim::Prim::Const(tensor) = &mut value.prim {
            *tensor = odd(tensor);
        }
    }
    assert_agrees(&program, &plan(&program), vec![odd(&Dice(0).inputs(&program, &[3])[0])]);
}

#[test]
fn callers_with_different_sizes_share_one_plan() {
    let program = parse(
        "x = input f32[n,30]; w = const f32[30,30]; a = matmul x w; y = matmul a w; return y",
    );
    let (program, plan) = (&program, &plan(&program));
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for call in 0..30 {
                    assert_agrees(
                        program,
                        plan,
                        Dice(thread).inputs(program, &[1 + (call + thread as usize) % 7]),
                    );
                }
            });
        }
    });
}

#[test]
fn long_wide_and_shared_programs_fit_a_small_stack_and_few_slots() {
    const LENGTH: usize = 20_000;
    let chains: [fn(usize) -> String; 4] = [
        |i| format!("v{} = add v{i} v0", i + 1),
        |i| format!("v{} = max v{i} v{i}", i + 1),
        |i| format!("v{} = slice v{i} [3:4:-1]", i + 1),
        |i| format!("c{i} = const f32[] {i}; a{i} = min v0 c{i}; v{} = concat a{i} 0", i + 1),
    ];
    let work = move || {
        for (number, link) in chains.into_iter().enumerate() {
            let mut text = "v0 = input f32[4]\n".to_owned();
            (0..LENGTH).for_each(|i| writeln!(text, "{}", link(i)).unwrap());
            let parts: String = (0..=LENGTH).map(|i| format!("v{i} ")).collect();
            let program = parse(&match number {
                3 => format!("{text}y = concat {parts}0; return y"),
                _ => format!("{text}return v{LENGTH}"),
            });
            let plan = plan(&program);
            assert!(number == 3 || plan.memory.slots <= 2);
            assert_agrees(&program, &plan, Dice(0).inputs(&program, &[]));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
