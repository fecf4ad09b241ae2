//! Mends RaTeX's boxes where no size changes, and tells brackets from what they are round.

use ratex_layout::LayoutBox;
use ratex_layout::layout_box::{BoxContent, VBoxChildKind};

use super::marks::{Kind, Mark, MarkId, color_of, mark_of};
use crate::typeset::text::Align;

/// The height of the fonts' tallest radical sign, in ems.
const TALLEST_ROOT: f64 = 3.0;

/// How much each radical sign that is too short must be stretched.
pub(super) type Stretches = Vec<(MarkId, f64)>;

pub(super) fn mend(root: &mut LayoutBox, marks: &[Mark]) -> Stretches {
    let mut stretches = Vec::new();
    visit(root, &mut |each| {
        let mark = mark_of(each.color);
        match &mut each.content {
            BoxContent::LeftRight { left, right, .. } => {
                if let Some(Mark { kind: Kind::Bracketed { open, close }, .. }) =
                    mark.and_then(|it| marks.get(it))
                {
                    visit(left, &mut |piece| piece.color = color_of(*open));
                    visit(right, &mut |piece| piece.color = color_of(*close));
                }
            }
            BoxContent::Radical { index, index_offset, index_scale, inner_height, .. } => {
                stretches.extend(mark.zip(Some(*inner_height / TALLEST_ROOT).filter(|by| *by > 1.0)));
                // RaTeX starts an index at the sign, so a long one would run into it.
                if let Some(index) = index {
                    let inner = std::mem::replace(&mut **index, LayoutBox::new_empty());
                    index.content =
                        BoxContent::HBox(vec![LayoutBox::new_kern(-*index_offset / *index_scale), inner]);
                }
            }
            // RaTeX moves what is struck out to the right, by as much as the stroke juts out.
            BoxContent::HBox(children) => {
                if let [LayoutBox { content: BoxContent::SvgPath { fill: false, .. }, width, .. }, struck] =
                    &mut children[..]
                    && let BoxContent::HBox(struck) = &mut struck.content
                    && let [back @ LayoutBox { content: BoxContent::Kern, .. }, _] = &mut struck[..]
                {
                    back.width = -*width;
                }
            }
            _ => {}
        }
    });
    stretches
}

/// For a formula that is a table of lines: lines up those that have one column, and gives the height of the first's baseline.
pub(super) fn arrange_lines(root: &mut LayoutBox, align: Align) -> Option<f64> {
    let mut baseline = None;
    visit(root, &mut |each| {
        if let (BoxContent::Array { col_aligns, offset, row_heights, .. }, None) =
            (&mut each.content, baseline)
        {
            baseline = row_heights.first().map(|height| *offset - height);
            match (&mut col_aligns[..], align) {
                ([only], Align::Left) => *only = b'l',
                ([only], Align::Right) => *only = b'r',
                _ => {}
            }
        }
    });
    baseline
}

/// Parents first.
fn visit(root: &mut LayoutBox, action: &mut dyn FnMut(&mut LayoutBox)) {
    let mut waiting = vec![root];
    while let Some(each) = waiting.pop() {
        action(each);
        match &mut each.content {
            BoxContent::HBox(children) => waiting.extend(children),
            BoxContent::VBox(children) => {
                for child in children {
                    if let VBoxChildKind::Box(child) = &mut child.kind {
                        waiting.push(child);
                    }
                }
            }
            BoxContent::SupSub { base, sup, sub, .. } | BoxContent::OpLimits { base, sup, sub, .. } => {
                waiting.extend([base].into_iter().chain(sup).chain(sub).map(Box::as_mut));
            }
            BoxContent::Radical { body, index, .. } => {
                waiting.extend([body].into_iter().chain(index).map(Box::as_mut))
            }
            BoxContent::Fraction { numer: a, denom: b, .. }
            | BoxContent::Accent { base: a, accent: b, .. } => {
                waiting.extend([a, b].map(Box::as_mut));
            }
            BoxContent::LeftRight { left, right, inner } => {
                waiting.extend([left, right, inner].map(Box::as_mut))
            }
            BoxContent::Array { cells, row_tags, .. } => {
                waiting.extend(cells.iter_mut().flatten().chain(row_tags.iter_mut().flatten()));
            }
            BoxContent::Framed { body, .. }
            | BoxContent::RaiseBox { body, .. }
            | BoxContent::Scaled { body, .. }
            | BoxContent::Angl { body, .. }
            | BoxContent::Overline { body, .. }
            | BoxContent::Underline { body, .. } => waiting.push(body),
            BoxContent::ProofTree { children, .. } => {
                waiting.extend(children.iter_mut().map(|child| &mut child.box_))
            }
            _ => {}
        }
    }
}
