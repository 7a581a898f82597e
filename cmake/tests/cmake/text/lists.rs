use fastrand::Rng;

use super::{agree, both_refuse, generate, lines, literal, mix, pick};

/// A list as an argument, and how many items it has.
fn some_list(rng: &mut Rng) -> (String, i32) {
    let plain = ["a", "b", "A", "ab", "", " a ", "x/b", "a-name-that-is-too-long-to-be-inline"];
    let special = ["a", "b", "", "a\\;b", "[a;b]", "\\a", "$<a>"];
    let choices: &[&str] = if rng.u8(..3) == 0 { &special } else { &plain };
    let longest = if rng.u8(..4) == 0 { 70 } else { 5 };
    let items: Vec<&str> = (0..rng.usize(1..=longest)).map(|_| pick(rng, choices)).collect();
    match items.join(";") {
        text if text.is_empty() => some_list(rng),
        text => (literal(&text), items.len() as i32),
    }
}

#[test]
fn generated_operations() {
    agree(generate(1200, |rng| {
        let (list, length) = some_list(rng);
        let [first, second] = [(); 2].map(|()| rng.i32(-length..length));
        let (start, count) = (rng.i32(0..length), rng.i32(-1..length + 2));
        let item = literal(pick(rng, &["a", "b", "", "a;b", "ab", "x/b"]));
        let actions = ["APPEND x", "PREPEND \"x;\"", "TOUPPER", "TOLOWER", "STRIP", "GENEX_STRIP"];
        let selector = match rng.u8(..5) {
            0 => format!("AT {first} {second}"),
            1 => format!("FOR {start} -1 {}", pick(rng, &["", "2"])),
            2 => "REGEX ^a".to_owned(),
            _ => String::new(),
        };
        let outputs = pick(rng, &["", "p", "p q", "p o q"]);
        let operation = match rng.u8(..18) {
            0 => "LENGTH o p".to_owned(),
            1 => format!("GET o {first} p"),
            2 => format!("GET o {first} {second} p"),
            3 => format!("FIND o {item} p"),
            4 => format!("JOIN o {item} p"),
            5 => format!("SUBLIST o {start} {count} p"),
            6 => format!("{} o {item} x", pick(rng, &["APPEND", "PREPEND"])),
            7 => format!("INSERT o {} {item}", first + 1),
            8 => format!("REMOVE_AT o {first} {second}"),
            9 => format!("REMOVE_ITEM o {item} {}", pick(rng, &["", "A 1 2 3 4 5 6 7 8"])),
            10 => format!("{} o", pick(rng, &["REMOVE_DUPLICATES", "REVERSE", "SORT"])),
            11 => format!("POP_FRONT o {outputs}"),
            12 => format!("POP_BACK o {outputs}"),
            13 => format!("FILTER o {} REGEX b$", pick(rng, &["INCLUDE", "EXCLUDE"])),
            _ => format!("TRANSFORM o {} {selector}", pick(rng, &actions)),
        };
        format!("set(o {list})\nset(q old)\nlist({operation})\nshow(p q)")
    }));
}

#[test]
fn generated_sorts_leave_even_ties_in_cmakes_order() {
    agree(generate(150, |rng| {
        let pieces = ["a", "A", "b", "/", "0", "0", "1", "9", "."];
        let items: Vec<String> = (0..rng.usize(..90)).map(|_| mix(rng, &pieces, 4)).collect();
        let method = pick(rng, &["STRING", "FILE_BASENAME", "NATURAL"]);
        let case = pick(rng, &["SENSITIVE", "INSENSITIVE"]);
        let order = pick(rng, &["ASCENDING", "DESCENDING"]);
        let list = items.join(";");
        format!("set(o \"{list}\")\nlist(SORT o COMPARE {method} CASE {case} ORDER {order})")
    }));
}

#[test]
fn undefined_and_empty_lists() {
    let operations = [
        "LENGTH l o",
        "FIND l \"\" o",
        "JOIN l x o",
        "SUBLIST l 5 x o",
        "APPEND l",
        "APPEND l \"\" \"\"",
        "PREPEND l \"\"",
        "INSERT l 0 a",
        "POP_BACK l o",
        "POP_FRONT l",
        "REMOVE_ITEM l a",
        "REMOVE_DUPLICATES l",
        "REVERSE l",
        "SORT l",
        "FILTER l INCLUDE REGEX a",
        "TRANSFORM l APPEND x",
        "TRANSFORM l TOUPPER OUTPUT_VARIABLE o",
    ];
    agree(["", "set(l \"\")"].into_iter().flat_map(|start| {
        operations.map(|operation| format!("{start}\nset(o old)\nlist({operation})\nshow(l)"))
    }));
}

#[test]
fn callbacks_and_policies() {
    agree(lines(
        r#"
        function(short item out) && string(LENGTH "${item}" n) && string(COMPARE EQUAL ${n} 1 r) && set(${out} ${r} PARENT_SCOPE) && endfunction()
        function(twice item out) && set(${out} "${item};${item}" PARENT_SCOPE) && endfunction()
        function(before a b out) && string(COMPARE LESS "${a}" "${b}" r) && set(${out} ${r} PARENT_SCOPE) && endfunction()
        set(o a bb c) && list(FILTER o EXCLUDE PREDICATE short)
        set(o a bb c) && list(TRANSFORM o APPLY twice PREDICATE SHORT)
        set(o b C a D) && list(SORT o COMPARATOR before CASE INSENSITIVE ORDER DESCENDING)
        list(GET undefined x o)
        set(l a b) && list(GET l 1x " +1" "" o)
        cmake_policy(SET CMP0121 OLD) && set(o a b) && list(REMOVE_AT o one)
        "#,
    ));
}

#[test]
fn mistakes() {
    both_refuse(lines(
        r#"
        set(l "") && list(GET l 0 o)
        set(l a b) && list(GET l 2 o)
        set(l a b) && list(GET l -3 o)
        set(l a b) && list(INSERT l 3 x)
        set(l a b) && list(SUBLIST l 2 0 o)
        list(REMOVE_AT l 0)
        cmake_policy(SET CMP0121 NEW) && set(l a b) && list(GET l 1x o)
        set(l a b) && list(TRANSFORM l TOUPPER FOR 1 0)
        set(l a b) && list(TRANSFORM l TOUPPER AT 0 REGEX a)
        list(SORT l ORDER ASCENDING ORDER ASCENDING)
        macro(m a out) && set(${out} 1) && endmacro() && set(l a) && list(FILTER l INCLUDE PREDICATE m)
        function(f) && endfunction() && set(l a) && list(TRANSFORM l APPLY f)
        function(f a b out) && set(${out} 1 PARENT_SCOPE) && endfunction() && set(l a b) && list(SORT l COMPARATOR f)
        "#,
    ));
}
