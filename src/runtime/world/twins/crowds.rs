//! Writes scripts of crowds at random.

use super::Dice;

/// Writes well-typed code at random. Numbers stay in -9..9 when stored, so states stay finite.
struct Writer {
    dice: Dice,
    names: usize,
    numbers: Vec<String>,
    vectors: Vec<String>,
    /// The locals that may be assigned.
    variables: Vec<String>,
    loops: usize,
}

impl Writer {
    /// Fills each `N`, `V` and `B` of one of the patterns with a number, a vector or a bool.
    fn fill(&mut self, patterns: &[&str], depth: usize) -> String {
        let pattern = self.dice.pick(patterns);
        let part = |letter| match letter {
            'N' => self.number(depth),
            'V' => self.vector(depth),
            'B' => self.bool(depth),
            other => other.into(),
        };
        pattern.chars().map(part).collect()
    }

    fn number(&mut self, depth: usize) -> String {
        match depth.checked_sub(1).filter(|_| self.dice.below(4) > 0) {
            None if self.dice.below(2) == 0 => self.dice.pick(&self.numbers),
            None => self.dice.pick(&[
                "0", "1", "2.5", "(-0.3)", "time", "wave", "self.id", "self.a", "self.age", "random()",
                "boss.a",
            ]),
            Some(depth) => self.fill(
                &[
                    "(N + N)",
                    "(N - N)",
                    "(N * N)",
                    "(N / (1 + abs(N)))",
                    "(N % 3)",
                    "min(N, N)",
                    "max(N, N)",
                    "sin(N)",
                    "(sin(x) * N + cos(x))",
                    "floor(N)",
                    "round(N)",
                    "length(V)",
                    "dot(V, V)",
                    "V.y",
                    "(if B { N } else { N })",
                    "mix(N, N, N)",
                    "first_over(N)",
                    "halvings(N)",
                    "noise(N)",
                    "table[floor(abs(N)) % 3]",
                    "sum([k * N for k in 0..self.id % 3])",
                    "random(key: N)",
                    "keyframes(along: N) { 0: 1, 2: 5 via ease_in }",
                    "count(self.notes)",
                ],
                depth,
            ),
        }
    }

    fn vector(&mut self, depth: usize) -> String {
        match depth.checked_sub(1).filter(|_| self.dice.below(3) > 0) {
            None => self.dice.pick(&self.vectors),
            Some(depth) => self.fill(
                &[
                    "(N, N, N)",
                    "(V + V)",
                    "(V * N)",
                    "cross(V, V)",
                    "normalize(V)",
                    "(euler(y: N) * V)",
                    "random_direction()",
                    "(if B { V } else { V })",
                ],
                depth,
            ),
        }
    }

    fn bool(&mut self, depth: usize) -> String {
        let patterns = [
            "N < N",
            "N >= N",
            "self.id % 3 == 1",
            "self.mood == \"calm\"",
            "(N < 1 and N > 0)",
            "(N > 1 or not N != 0)",
        ];
        self.fill(&patterns, depth.saturating_sub(1))
    }

    fn block(&mut self, depth: usize, actions: &[&str]) -> String {
        let known = (self.numbers.len(), self.vectors.len(), self.variables.len());
        let statements: Vec<String> =
            (0..=self.dice.below(3)).map(|_| self.statement(depth, actions)).collect();
        self.numbers.truncate(known.0);
        self.vectors.truncate(known.1);
        self.variables.truncate(known.2);
        statements.join("\n")
    }

    fn statement(&mut self, depth: usize, actions: &[&str]) -> String {
        self.names += 1;
        let name = format!("n{}", self.names);
        let looped = |writer: &mut Writer, head: String, number: String, vector: String| {
            writer.numbers.push(number);
            writer.vectors.push(vector);
            writer.loops += 1;
            let body = writer.block(depth - 1, actions);
            writer.loops -= 1;
            writer.numbers.pop();
            writer.vectors.pop();
            format!("{head} {{\n{body}\n}}")
        };
        match self.dice.below(if depth == 0 { 5 } else { 10 }) {
            0 => {
                let value = self.number(2);
                self.numbers.push(name.clone());
                self.variables.push(name.clone());
                format!("{name} = tame({value})")
            }
            1 => format!("{} = tame({})", self.dice.pick(&self.variables), self.number(2)),
            2 if self.loops > 0 => {
                self.fill(&["if B { break }", "if B { continue }", "if B and B { return }"], 1)
            }
            2..5 => self.fill(actions, 2),
            5 | 6 => format!(
                "if {} {{\n{}\n}} else {{\n{}\n}}",
                self.bool(2),
                self.block(depth - 1, actions),
                self.block(depth - 1, actions)
            ),
            7 => looped(self, format!("for {name} in 0..self.id % 4"), name, "(1, 0, 2)".into()),
            8 if self.loops == 0 => {
                let search = self.dice.pick(&[
                    "near(dot, 0.9)",
                    "near(dot, self.id % 3 * 0.45)",
                    "near(dot, 1 + self.id % 2 / 4, limit: 3)",
                ]);
                looped(
                    self,
                    format!("for {name} in {search}"),
                    format!("{name}.a"),
                    format!("{name}.position"),
                )
            }
            9 if self.loops == 0 => {
                looped(self, format!("for {name} in post"), format!("{name}.id"), format!("{name}.position"))
            }
            _ => looped(self, format!("for {name} in table"), name, "boss.position".into()),
        }
    }
}

pub(super) fn generate(seed: u64) -> String {
    let (numbers, variables) = (vec!["x".into()], vec!["x".into()]);
    let vectors = ["self.position", "self.velocity", "self.heading", "(0, 1, 0)"].map(String::from).into();
    let mut writer = Writer { dice: Dice(seed), names: 0, numbers, vectors, variables, loops: 0 };
    let acts = [
        "self.a = tame(N)",
        "accelerate(normalize(V))",
        "if x < self.a { if self.velocity.y > 0 { x = -x } else { self.a = x / 2 } } else { self.velocity.z *= 0.5 }",
        "self.velocity.y = tame(N)",
        "self.mood = if B { \"calm\" } else { \"wild\" }",
        "self.notes = [tame(N) for k in 0..self.id % 3]",
        "if random() < 0.01 { die() }",
        "if random() < 0.003 { spawn(dot, a: tame(N), position: self.position) }",
        "seek(normalize(V))",
        "flock(dot, radius: 0.7)",
        "wander()",
    ];
    let draws = [
        "translate(normalize(V))",
        "rotate_y(tame(N))",
        "color(rgb(tame(N), 0.5, x))",
        "material(glow: floor(abs(x)))",
        "sprite(0.1 + abs(x))",
        "cube(tame(N))",
        "push; scale(2); sphere(segments: 4 + self.id % 2); pop",
        "node part(position: normalize(V)) { translate(x, 0, 0); cone() }",
    ];
    let mut code = |actions: &[&str]| [0, 1, 2].map(|_| writer.block(3, actions)).join("\n");
    let (rules, look) = (code(&acts), code(&draws));
    // The larger are stepped in the order of their spatial index.
    let count = [130, 300, 1100][seed as usize % 3];
    format!(
        "scene(substeps: {})
        wave = sin(frame / 3); table = [1, wave, 2]
        define tame(x) = clamp(x, -9, 9)
        define first_over(x) {{ for k in 0..5 {{ if k > x {{ return k }} }}; x }}
        define halvings(x) = if abs(tame(x)) < 1 {{ 0 }} else {{ 1 + halvings(tame(x) / 2) }}
        actor boss(velocity: (1, 0, 0)) {{ state a = 1; rules {{ self.a = count(dot) / 100 }} }}
        actor post(count: 3, position: random_direction())
        actor dot(count: {count}, rate: 900, life: random(0.05, 1), position: (wave, 0, 0) + {} * random() * random_direction()) {{
          state a = random(); state mood = \"calm\"; state notes = [self.a]
          rules {{ x = spring(self.a)\n{rules}\n}}
          x = since(self.mood)\n{look}
        }}",
        1 + seed % 2,
        count / 40,
    )
}
