//! Sublime Text's grammars, as syntect bundles them. Their licences are in `licenses/Sublime-Packages.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::{Class, Classes};

/// A grammar's time can grow with the square of a line's length, so a line of more bytes than this is left plain.
const LONGEST_LINE: usize = 400;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// Names that the grammars lack, most of them for a language that is near enough to one that they have.
#[rustfmt::skip]
const ALIASES: &[(&str, &[&str])] = &[
    ("Plain Text", &["text", "plain", "none"]),
    ("JavaScript", &["typescript", "ts", "tsx", "jsx", "mjs", "node"]),
    ("C++", &["glsl", "hlsl", "metal", "cuda", "opencl", "arduino"]),
    ("Rust", &["wgsl"]),
    ("C#", &["csharp"]),
    ("Go", &["golang"]),
    ("Python", &["python3", "gdscript"]),
    ("Java", &["processing", "dart"]),
    ("Scala", &["kotlin"]),
    ("Lisp", &["scheme", "racket"]),
    ("MATLAB", &["octave"]),
    ("Objective-C", &["objc"]),
    ("PHP Source", &["php"]),
    ("Bourne Again Shell (bash)", &["bash", "shell", "console"]),
];

/// The innermost scope that starts with one of these decides, and the first that it starts with.
#[rustfmt::skip]
const SCOPES: &[(&str, Class)] = &[
    ("comment", Class::Comment), ("string", Class::String), ("constant.character.escape", Class::String),
    ("constant.other.placeholder", Class::String), ("constant", Class::Constant), ("support.constant", Class::Constant),
    ("keyword.operator", Class::Plain), ("keyword", Class::Keyword), ("storage", Class::Keyword),
    ("variable.language", Class::Keyword), ("entity.name.tag", Class::Keyword), ("entity.name.function", Class::Function),
    ("support.function", Class::Function), ("support.macro", Class::Function), ("variable.function", Class::Function),
    ("entity.other.attribute-name", Class::Function), ("entity", Class::Type), ("support", Class::Type),
    ("markup.heading", Class::Keyword), ("markup.raw", Class::String), ("markup.inserted", Class::String),
    ("markup.deleted", Class::Removed), ("meta.diff", Class::Comment),
];

/// Shaders are coloured as C++, with these words as keywords too, also when a size such as `3`, `4x4` or `2D` follows.
const SHADERS: [&str; 3] = ["glsl", "hlsl", "metal"];
#[rustfmt::skip]
const SHADER_WORDS: &[&str] = &[
    "uniform", "attribute", "varying", "in", "out", "inout", "layout", "precision", "highp", "mediump", "lowp", "discard", "uint",
    "vec", "ivec", "uvec", "bvec", "dvec", "mat", "float", "half", "int", "sampler", "samplerCube", "cbuffer",
];

#[derive(Clone, Copy)]
pub(crate) struct Grammar {
    syntax: &'static SyntaxReference,
    is_shader: bool,
}

fn shader_words(source: &str) -> impl Iterator<Item = (Range<usize>, Class)> {
    let is_keyword =
        |word: &str| word.split(char::is_numeric).next().is_some_and(|stem| SHADER_WORDS.contains(&stem));
    let words =
        source.split(|it: char| !it.is_alphanumeric() && it != '_').filter(move |word| is_keyword(word));
    words
        .map(|word| (word.as_ptr().addr() - source.as_ptr().addr(), word.len()))
        .map(|(at, length)| (at..at + length, Class::Keyword))
}

/// Those that are a word, in order.
pub(crate) fn names() -> Vec<String> {
    let own = GRAMMARS.syntaxes().iter().filter(|it| !it.hidden && !it.name.contains(' '));
    let aliases = ALIASES.iter().flat_map(|(_, aliases)| *aliases).map(|alias| (*alias).to_owned());
    let mut names: Vec<String> = own.map(|it| it.name.to_lowercase()).chain(aliases).collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl Grammar {
    /// By a language's name or the ending of its files, in either case.
    pub fn named(name: &str) -> Option<Grammar> {
        let name = name.trim_start_matches('.');
        let alias =
            ALIASES.iter().find(|(_, aliases)| aliases.iter().any(|it| it.eq_ignore_ascii_case(name)));
        let is_shader = SHADERS.iter().any(|it| it.eq_ignore_ascii_case(name));
        let name = alias.map_or(name, |(own, _)| own);
        let named = GRAMMARS.syntaxes().iter().find(|it| it.name.eq_ignore_ascii_case(name));
        named.or_else(|| GRAMMARS.find_syntax_by_extension(name)).map(|syntax| Grammar { syntax, is_shader })
    }

    pub fn name(self) -> &'static str {
        if self.is_shader { "shader" } else { &self.syntax.name }
    }

    pub(super) fn classes(self, source: &str) -> Classes {
        let mut classes = self.scoped(source);
        if self.is_shader {
            let is_free = |word: &Range<usize>| {
                let next = classes.get(classes.partition_point(|(range, _)| range.end <= word.start));
                next.is_none_or(|(range, _)| range.start >= word.end)
            };
            let words: Classes = shader_words(source).filter(|(word, _)| is_free(word)).collect();
            classes.extend(words);
            classes.sort_by_key(|(range, _)| range.start);
        }
        classes
    }

    fn scoped(self, source: &str) -> Classes {
        static KNOWN: LazyLock<Vec<(Scope, Class)>> = LazyLock::new(|| {
            SCOPES.iter().filter_map(|(name, class)| Some((Scope::new(name).ok()?, *class))).collect()
        });
        let class_of =
            |scope: &Scope| KNOWN.iter().find(|(known, _)| known.is_prefix_of(*scope)).map(|it| it.1);
        let (mut state, mut scopes) = (ParseState::new(self.syntax), ScopeStack::new());
        let (mut classes, mut start) = (Vec::new(), 0);
        for line in source.split_inclusive('\n') {
            let (content, mut at) = (line.trim_end_matches(['\n', '\r']), 0);
            let changes =
                (line.len() <= LONGEST_LINE).then(|| state.parse_line(&format!("{content}\n"), &GRAMMARS));
            // A grammar that fails leaves the rest plain.
            let Ok(changes) = changes.transpose() else { break };
            for (end, change) in changes
                .iter()
                .flat_map(|all| all.iter().map(|it| (it.0, Some(&it.1))).chain([(line.len(), None)]))
            {
                let end = end.clamp(at, content.len());
                if let Some(stretch) = content.get(at..end).filter(|stretch| !stretch.is_empty()) {
                    let class = scopes.as_slice().iter().rev().find_map(class_of);
                    // `and` and `in` are operators, but read as keywords.
                    let is_word = class == Some(Class::Plain) && stretch.starts_with(char::is_alphabetic);
                    classes.extend(class.map(|class| {
                        (start + at..start + end, if is_word { Class::Keyword } else { class })
                    }));
                }
                at = end;
                if change.is_some_and(|change| scopes.apply(change).is_err()) {
                    return classes;
                }
            }
            start += line.len();
        }
        classes
    }
}
