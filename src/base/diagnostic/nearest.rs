//! "Did you mean": the known name that a misspelt one is closest to.

/// A name that differs only in letter case or underscores wins; then the fewest edits, if they are few
/// for the name's length. Ties go to the longer common start, and then by the alphabet.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = folded(name);
    let length = wanted.chars().count();
    // One edit turns any short name into any other.
    let most_edits = if length < 3 { 0 } else { ((length + 1) / 3).min(3) };
    let rank = |candidate: &'a str| {
        let known = folded(candidate);
        if candidate == name || known.chars().count().abs_diff(length) > most_edits {
            return None;
        }
        let edits = strsim::osa_distance(&wanted, &known);
        let common = wanted.chars().zip(known.chars()).take_while(|(a, b)| a == b).count();
        let same_letters = candidate.to_lowercase() == name.to_lowercase();
        (edits <= most_edits).then_some((!same_letters, edits, length - common, candidate))
    };
    candidates.into_iter().filter_map(rank).min().map(|(.., candidate)| candidate)
}

/// "did you mean ...?" if a candidate is near, or else a list of them.
pub(crate) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    what: &str,
) -> Option<String> {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(name, candidates.iter().copied()) {
        Some(nearest) => Some(format!("did you mean `{nearest}`?")),
        None => listing(&candidates, what),
    }
}

/// `what`, and then the names.
pub(crate) fn listing(names: &[&str], what: &str) -> Option<String> {
    const MOST_LISTED: usize = 100;
    let (listed, rest) = names.split_at(names.len().min(MOST_LISTED));
    let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
    (!names.is_empty()).then(|| format!("{what} `{}`{more}", listed.join("`, `")))
}

fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 9] = ["pi", "x", "rotate_x", "rotate_y", "rotate", "sphere", "color", "cube", "cone"];

    #[test]
    fn finds_the_name_that_was_meant() {
        let cases = [("PI", "pi"), ("rotateY", "rotate_y"), ("shpere", "sphere"), ("colour", "color")];
        for (written, meant) in cases {
            assert_eq!(nearest(written, NAMES), Some(meant));
        }
    }

    #[test]
    fn suggests_nothing_far_fetched() {
        for written in ["y", "teapot", "box", ""] {
            assert_eq!(nearest(written, NAMES), None);
        }
    }

    #[test]
    fn ties_do_not_depend_on_order() {
        assert_eq!(nearest("rotate_w", ["rotate_y", "rotate_x"]), Some("rotate_x"));
        assert_eq!(nearest("rotate_w", ["rotate_x", "rotate_y"]), Some("rotate_x"));
    }
}
