use super::step_names;

/// The dice give integers from -8 to 8, which these turn into positions among nine rows.
const PICKS: &str = "t = input f32[9,3,5]; raw = input i64[n]; i = index raw 9 true
                     more = input i64[n]; j = index more 9 true; g = gather t i 0";

#[test]
fn expanded_indices_are_used_as_they_were() {
    let start = "x = input f32[9,4]; raw = input i64[n,1]; wide = broadcast raw [n,4]
                 i = index wide 9 true";
    for (rest, names) in [
        ("y = gatherelements x i 0", "index, gather"),
        ("u = input f32[n,4]; y = scatter x i u 0", "index, scatter"),
        ("z = input f32[9,6]; y = gatherelements z i 0", "index, gather elements"),
    ] {
        let found = step_names(&format!("{start}; {rest}; return y"));
        assert_eq!(found.replace("copy, ", ""), names, "{rest}");
    }
}

#[test]
fn an_index_that_is_expanded_to_nothing_is_not_checked() {
    step_names(
        "x = input f32[n,m]; raw = input i64[n,1]; wide = broadcast raw [n,m]
         y = index wide 0 false; return y",
    );
}

#[test]
fn a_bag_is_summed_without_being_gathered() {
    for bag in ["m", "700"] {
        let start = format!(
            "t = input f32[9,251]; raw = input i64[n,{bag}]; i = index raw 9 true; g = gather t i 0"
        );
        for (rest, names) in [
            ("y = reduce g sum [1]".to_owned(), "index, gather+sum"),
            (
                format!("w = input f32[{bag},1]; p = mul w g; y = reduce p sum [1]"),
                "index, copy, gather+mul+sum",
            ),
            ("y = reduce g sum [2]".to_owned(), "index, gather, reduce sum"),
        ] {
            assert_eq!(step_names(&format!("{start}; {rest}; return y")), names, "{rest}");
        }
    }
}

#[test]
fn messages_are_added_without_being_gathered() {
    for (terms, target, names) in [
        ("u = reshape g [n,3,5]", "t", "gather+scatter"),
        ("u = reshape g [n,3,5]; d = input f32[900,3,5]", "d", "gather+scatter"),
        ("w = input f32[n,1,1]; u = mul g w", "t", "gather+mul+scatter"),
        ("w = input f32[n,3,1]; u = mul w g; d = neg t", "d", "gather+mul+scatter"),
        ("w = input f32[n,3,5]; u = mul g w", "t", "scatter sum"),
    ] {
        let text = format!(
            "{PICKS}; {terms}; at = reshape j [n,1,1]; y = scatter {target} at u 0 sum; return y"
        );
        for count in ["n", "5000"] {
            let found = step_names(&text.replace("[n", &format!("[{count}")));
            assert_eq!(found.rsplit(", ").next(), Some(names), "{terms}");
        }
    }
}

#[test]
fn a_fused_sum_still_checks_its_positions() {
    let start = "t = input f32[9,4]; good = const i64[2] 1 2; bad = const i64[2] 1 9";
    for (picks, targets) in [("bad", "good"), ("good", "bad")] {
        let text = format!(
            "{start}; g = gather t {picks} 0; at = reshape {targets} [2,1]
             y = scatter t at g 0 sum; return y"
        );
        assert_eq!(step_names(&text), "gather+scatter");
    }
}
