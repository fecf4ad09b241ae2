//! Writes algorithms at random: loops over lists and grids, functions that hand lists on, and recursion. Nothing keeps their
//! numbers finite, and now and then an index is wrong.

use super::Dice;

pub(super) const AWKWARD: [&str; 22] = [
    "0",
    "(-0)",
    "1",
    "(-1)",
    "2",
    "7",
    "(-7)",
    "0.5",
    "(-2.5)",
    "0.49999999999999994",
    "1e-310",
    "1e308",
    "(2^32)",
    "(2^51)",
    "(-(2^51))",
    "(2^51 - 1)",
    "(2^52 + 1)",
    "(2^52 - 0.5)",
    "(2^53 + 2)",
    "(1 / 0)",
    "(-1 / 0)",
    "(0 / 0)",
];

struct Writer {
    dice: Dice,
    names: usize,
    /// Those that may be assigned, and those that are whole and from 0 to 3.
    variables: Vec<String>,
    counters: Vec<String>,
    /// The functions that have been written, and so may be called.
    functions: usize,
    ending: &'static str,
}

impl Writer {
    /// Fills each `N`, `I`, `B`, `X` and `F` of one of the patterns with a number, an index, a bool, a variable or a function.
    fn fill(&mut self, patterns: &[&str], depth: usize) -> String {
        let pattern = self.dice.pick(patterns);
        let part = |letter| match letter {
            'N' => self.number(depth),
            'I' => self.index(depth),
            'B' => self.fill(
                &["N < N", "N >= N", "I == I", "(N < 1 and N != 0)", "(N > 1 or not I <= 1)"],
                depth / 2,
            ),
            'X' => self.dice.pick(&self.variables),
            '_' if pattern.contains("[_") => self.counters[self.counters.len() - 1].clone(),
            'C' => self.dice.pick(&self.counters),
            'F' => self.dice.below(self.functions).to_string(),
            other => other.into(),
        };
        pattern.chars().map(part).collect()
    }

    fn index(&mut self, depth: usize) -> String {
        match self.dice.below(400) {
            0 => self.number(depth),
            _ => self.fill(
                &[
                    "C",
                    "C",
                    "C",
                    "(C - 1)",
                    "(3 - C)",
                    "((C + C) % 4)",
                    "(C * 1 - 4)",
                    "floor((C - 3) / 2)",
                    "(C * C - 4 * floor(C * C / 4))",
                    "(count(ys) - 1 - C)",
                    "(C + 2^31 - 2^31)",
                    "(C * 2^30 * 2^30 - C * 2^30 * 2^30 + 1)",
                    "0",
                    "(-1)",
                    "2",
                ],
                0,
            ),
        }
    }

    fn number(&mut self, depth: usize) -> String {
        match depth.checked_sub(1).filter(|_| self.dice.below(4) > 0) {
            None if self.dice.below(40) == 0 => self.dice.pick(&AWKWARD),
            None => self.fill(&["X", "X", "X", "C", "1", "2.5", "(-0.3)", "wave", "time", "total"], 0),
            Some(depth) => self.fill(
                &[
                    "(N + N)",
                    "(N - N)",
                    "(N * N)",
                    "(N + N * N)",
                    "(N / N)",
                    "(N / 2)",
                    "(N % 3)",
                    "(I % N)",
                    "min(N, N)",
                    "(1 / I)",
                    "(1 / (C * (C - 2)))",
                    "max(N, N)",
                    "(sin(X) + cos(X))",
                    "floor(N)",
                    "round(N)",
                    "abs(N)",
                    "(if B { N } else { N })",
                    "xs[I]",
                    "xs[I]",
                    "ys[I]",
                    "g[I][I]",
                    "g[I][I]",
                    "ps[I].y",
                    "length(ps[I])",
                    "rs[I].b[I]",
                    "rs[I].a",
                    "fixed[I]",
                    "moving[I]",
                    "grid[I][I]",
                    "[1, 5, 2, 8][I]",
                    "count(xs)",
                    "count(moving)",
                    "count(g[I])",
                    "number_F(N, xs)",
                    "pair_F(N).y",
                    "halvings(I * 40)",
                    "at(wave + moving[0], frame: 5)",
                    "random()",
                    "sum(xs)",
                    "apply(k => k * X, N)",
                ],
                depth,
            ),
        }
    }

    fn block(&mut self, depth: usize, is_in_loop: bool) -> String {
        let known = self.variables.len();
        let statements: Vec<String> =
            (0..=self.dice.below(4)).map(|_| self.statement(depth, is_in_loop)).collect();
        self.variables.truncate(known);
        statements.join("\n")
    }

    fn statement(&mut self, depth: usize, is_in_loop: bool) -> String {
        self.names += 1;
        let name = format!("n{}", self.names);
        match self.dice.below(if depth == 0 { 10 } else { 16 }) {
            0 => {
                let value = self.number(2);
                self.variables.push(name.clone());
                format!("{name} = {value}")
            }
            1 if is_in_loop => self.fill(&["if B { break }", "if B { continue }"], 2),
            1 => format!("if {} {{ return {} }}", self.fill(&["B and B"], 1), self.ending),
            2..9 => self.fill(
                &[
                    "X = N",
                    "X += N",
                    "X = X",
                    "xs[I] = N",
                    "ys[I] += N",
                    "g[I][I] = N",
                    "g[I][I] = g[I][I] + N",
                    "ps[I] += (N, 1, X)",
                    "ps[I].z = N",
                    "xs[_] = xs[_ - 1] + N",
                    "g[I][_] += g[I][_ - 1]",
                    "ps[_] = ps[_ - 1] * X",
                    "one = (one + 1) % 4",
                    "one = floor((one + 5) / 2) - 1",
                    "rs[I].b[I] = N",
                    "rs[I].a = N",
                ],
                2,
            ),
            9 => self.fill(
                &[
                    "ys = xs",
                    "g[I] = ys",
                    "xs = g[I]",
                    "rs[I].b = xs",
                    "g[I] = fixed",
                    "xs = list_F(N, xs)",
                    "print(C)",
                    "if count(xs) < 9 { xs += [N] }",
                    "if count(ys) > 4 { ys = slice(ys, 0, -1) }",
                ],
                1,
            ),
            10 => format!("if {} {{\n{}\n}}", self.fill(&["B"], 2), self.block(depth - 1, is_in_loop)),
            11 => {
                let [then, otherwise] = [0, 1].map(|_| self.block(depth - 1, is_in_loop));
                format!("if {} {{\n{then}\n}} else {{\n{otherwise}\n}}", self.fill(&["B"], 2))
            }
            _ => {
                let heads = [
                    "for _ in 0..4 {",
                    "for _ in 1..C + 1 {",
                    "for _ in [2, 0, 3] {",
                    "_ = 0\nwhile _ < 3 { _ += 1",
                ];
                let head = self.fill(&heads, 0).replace('_', &name);
                self.counters.push(name);
                let body = self.block(depth - 1, true);
                self.counters.pop();
                format!("{head}\n{body}\n}}")
            }
        }
    }

    /// It has `x`, and `xs` unless it makes its own.
    fn function(&mut self, head: &str, ending: &'static str, depth: usize) -> String {
        (self.variables, self.counters, self.ending) =
            (vec!["x".into(), "y".into()], vec!["one".into()], ending);
        let own = if head.contains("xs") { "" } else { "xs = [x, 1, 2, 3]" };
        let body = [0, 1].map(|_| self.block(depth, false)).join("\n");
        format!(
            "define {head} {{ {own}
              y = 1; one = count(moving) - 3; ys = [4, 3, 2, 1]; g = [xs, ys, fixed, xs]
              ps = [(k, 1, 2) for k in 0..4]; rs = [(a: k, b: ys) for k in 0..4]
              {body}
              {ending}
            }}\n"
        )
    }
}

pub(super) fn generate(seed: u64) -> String {
    let mut writer =
        Writer { dice: Dice(seed), names: 0, variables: vec![], counters: vec![], functions: 1, ending: "" };
    let mut text =
        "wave = sin(frame); fixed = [k / 2 for k in 0..4]; moving = [wave, 1, 2, 3]; total = sum(fixed)
        grid = [fixed for k in 0..4]
        define halvings(x) = if abs(x) > 1 and abs(x) < 1e3 { 1 + halvings(abs(x) - 1) } else { 0 }
        define apply(f, x) = f(f(x))
        define number_0(x, xs) = x + xs[0]
        define list_0(x, xs) { xs[1] = x; xs }
        define pair_0(x) = (x, 2)\n"
            .to_owned();
    text += &writer.function("number_1(x, xs)", "x + y + xs[2]", 1);
    text += &writer.function("list_1(x, xs)", "xs", 1);
    text += &writer.function("pair_1(x)", "(x, y)", 1);
    writer.functions += 1;
    let all = "[x, y] + xs + ys + [k for row in g for k in row] + [p.x + p.z for p in ps] + [r.a + r.b[1] for r in rs]";
    text + &writer.function("whole(x)", all, 3) + "result = whole(wave) + whole(2)"
}
