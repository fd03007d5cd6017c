//! More operands than an instruction takes in registers (64), and more live values than a frame has homes for (128).

use tollgate_tests::{Limits, Mode, check_modes};

use crate::{check_each, compile, series};

/// Checks that a script gives `true` in every mode, for each count.
fn holds_for(counts: &[usize], script: impl Fn(usize) -> String + Sync) {
    check_each(counts.iter().map(|&count| (count.to_string(), count)), |count| {
        assert_eq!(check_modes(&compile(&script(count)), Limits::DEFAULT).result.unwrap(), "true");
    });
}

/// Values on the heap that nothing can fold, and an expression for the list of them.
fn values(count: usize) -> (String, String) {
    (series(count, "[#]", ", "), format!("(0..{count}).map(n => [n])"))
}

#[test]
fn items_pieces_and_entries() {
    holds_for(&[47, 64, 65, 129], |count| {
        let ((values, all), names) = (values(count), series(count, "v#", ", "));
        let (pieces, entries) = (series(count, "{[#]}", ""), series(count, "key_number_#: [#]", ", "));
        format!(
            "let all = {all}
            let [{names}] = all
            assert([{values}] == all && [...[], {names}, ...[]] == all)
            assert({{{entries}}}.values() == all && max({values}) == all[-1])
            f'{pieces}' == all.join('')"
        )
    });
}

#[test]
fn arguments_and_parameters() {
    holds_for(&[63, 64, 65, 128, 129, 300], |count| {
        let ((values, all), names) = (values(count), series(count, "p#", ", "));
        format!(
            "fn plain({names}) {{ [{names}] }}
            struct Owner(tag) {{
              fn method(self, {names}) {{ [self.tag, {names}] }}
              fn map(self, {names}) {{ p1 }}
            }}
            fn test(all, {names}) {{
              let closure = ({names}) => [all, p0, p{last}]
              let owner = Owner('tag')
              assert(plain({names}) == all && [plain][0]({names}) == all && {{plain,}}.plain({names}) == all)
              assert(closure({names}) == [all, all[0], all[-1]] && owner.map({names}) == [1])
              assert(owner.method({names}) == ['tag', ...all] && owner?.method({names}) == ['tag', ...all])
              [() => plain({names}, 0), () => owner.method(0, {names}), () => all.map({names}), () => all.push({names})]
                .all(wrong => try {{ wrong(); false }} catch e {{ e.kind == 'type' }})
            }}
            test({all}, {values})",
            last = count - 1
        )
    });
}

#[test]
fn fields() {
    holds_for(&[64, 65, 260], |count| {
        let ((values, all), names, last) = (values(count), series(count, "f#", ", "), count - 1);
        format!(
            "struct Wide({names})
            let wide = Wide({values})
            let Wide({names}) = copy(wide)
            assert([Wide][0]({names}) == wide && [{names}] == {all})
            wide.f{last} = () => wide.f0
            wide.f{last}() == [0]"
        )
    });
}

#[test]
fn captures() {
    holds_for(&[64, 65, 260], |count| {
        let (names, all) = (series(count, "v#", ", "), values(count).1);
        let (cells, assignments) = (series(count, "var v# = null", "\n"), series(count, "v# = [#]", "\n"));
        format!(
            "fn values([{names}]) {{ [() => () => [{names}], lazy [{names}]] }}
            fn cells() {{ {cells}\n force(lazy {{ {assignments} }}); [{names}] }}
            let [closure, thunk] = values({all})
            [closure()(), force(thunk), cells()] == [{all}].repeat(3)"
        )
    });
}

#[test]
fn live_values_across_loops_errors_thunks_and_calls() {
    holds_for(&[60, 124, 128, 200], |count| {
        let (declarations, names) = (series(count, "var v# = [#]", "\n"), series(count, "v#", ", "));
        let (growth, last) = (series(count, "v# += [i]", "\n"), count - 1);
        format!(
            "var tries = 0
            fn work(depth) {{
              {declarations}
              var sum = 0
              for i in 0..3 {{
                for item in [[1], [2]] {{ for c in 'ab' {{ sum += item.sum(n => n * i) }} }}
                try {{ if i == 1 {{ throw [i] }}\n {growth} }} catch e {{ sum += e[0] + v{last}[0] }}
              }}
              try {{ budget(1000, () => {{ while true {{}} }}) }} catch {{ sum += force(lazy [depth])[0] }}
              if depth > 0 {{ assert(work(depth - 1)) }}
              sum == 19 + {last} + depth && [{names}] == (0..{count}).map(n => [n, 0, 2])
            }}
            let thunk = lazy {{
              {declarations}
              tries += 1
              if tries == 1 {{ throw 'once' }}
              [{names}].len()
            }}
            work(1) && (try {{ force(thunk) }} catch e {{ e }}) == 'once' && force(thunk) == {count} && tries == 2"
        )
    });
}

#[test]
fn a_spilled_cursor_beside_an_item_that_is_built_as_an_argument() {
    holds_for(&[140], |count| {
        let (declarations, names) = (series(count, "let v# = [#]", "\n"), series(count, "v#", ", "));
        format!(
            "{declarations}
            let seen = []
            fn note(item) {{ seen.push(item) }}
            for item in 'abc' {{ note(item); for _ in 0..2 {{ seen[0] = [{names}].len() }} }}
            seen == [{count}, 'b', 'c']"
        )
    });
}

#[test]
fn operands_that_wait_for_nested_calls() {
    holds_for(&[20, 70, 200], |count| {
        let nested = series(count, "three([#], [@], ", "") + "[]" + &")".repeat(count);
        format!("fn three(a, b, rest) {{ a + b + rest }}\n{nested} == (0..{count}).flat_map(n => [n, n + 1])")
    });
}

#[test]
fn more_constants_than_a_short_operand_names() {
    let constants = series(66_000, "#.5", ",");
    let script = compile(&format!("let all = [{constants}]\n['late', true].map(x => if x == 'late' {{ all[-1] }})"));
    assert_eq!(script.run(Mode::DEFAULT, Limits::DEFAULT).result.unwrap(), "[65999.5, null]");
}
