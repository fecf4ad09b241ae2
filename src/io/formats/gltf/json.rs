//! A value of a glTF document that knows where it stands, so that every error can say so.

use std::path::Path;

use serde_json::Value;

use crate::io::formats::model::{ReadError, ReadResult};

#[derive(Clone)]
pub(super) struct Json<'a> {
    pub file: &'a Path,
    root: &'a Value,
    /// Null where the document has nothing.
    pub value: &'a Value,
    /// Such as `nodes[2].mesh`.
    pub place: String,
}

impl<'a> Json<'a> {
    pub fn root(file: &'a Path, root: &'a Value) -> Json<'a> {
        Json { file, root, value: root, place: String::new() }
    }

    pub fn get(&self, key: &str) -> Json<'a> {
        let dot = if self.place.is_empty() { "" } else { "." };
        Json { value: &self.value[key], place: format!("{}{dot}{key}", self.place), ..*self }
    }

    pub fn at(&self, index: usize) -> Json<'a> {
        Json { value: &self.value[index], place: format!("{}[{index}]", self.place), ..*self }
    }

    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }

    /// The field, if it is there.
    pub fn find(&self, key: &str) -> Option<Json<'a>> {
        Some(self.get(key)).filter(Json::exists)
    }

    pub fn fault(&self, message: impl Into<String>) -> ReadError {
        ReadError::new(self.file, &self.place, message)
    }

    pub fn expected(&self, what: &str) -> ReadError {
        let found: String =
            if self.exists() { self.value.to_string().chars().take(40).collect() } else { "nothing".into() };
        self.fault(format!("expected {what}, but found {found}"))
    }

    /// None if it is absent.
    pub fn items(&self) -> ReadResult<Vec<Json<'a>>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok((0..items.len()).map(|index| self.at(index)).collect()),
            _ => Err(self.expected("a list")),
        }
    }

    /// Empty if it is no string.
    pub fn text(&self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    /// It fits in 32 bits, so that sums and products of a few do not overflow.
    pub fn whole(&self) -> ReadResult<usize> {
        let whole = self.value.as_f64().filter(|&number| number == f64::from(number as u32));
        whole.map(|number| number as usize).ok_or_else(|| self.expected("a whole number, 0 or more"))
    }

    pub fn whole_or(&self, default: usize) -> ReadResult<usize> {
        if self.exists() { self.whole() } else { Ok(default) }
    }

    pub fn number_or(&self, default: f64) -> ReadResult<f64> {
        let number = if self.exists() { self.value.as_f64() } else { Some(default) };
        number.filter(|&number| (number as f32).is_finite()).ok_or_else(|| self.expected("a number"))
    }

    pub fn numbers_or<const N: usize>(&self, mut numbers: [f64; N]) -> ReadResult<[f64; N]> {
        if self.exists() && self.value.as_array().is_none_or(|items| items.len() != N) {
            return Err(self.expected(&format!("a list of {N} numbers")));
        }
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = self.at(index).number_or(*number)?;
        }
        Ok(numbers)
    }

    /// Reads this as an index into `list`.
    pub fn index_into(&self, list: &Json<'a>) -> ReadResult<usize> {
        let (index, count) = (self.whole()?, list.value.as_array().map_or(0, Vec::len));
        if index < count {
            return Ok(index);
        }
        let list = &list.place;
        Err(self.fault(format!("it refers to {list}[{index}], but there are {count}, counted from 0")))
    }

    /// Reads this as an index into the top-level list of that name. Returns the index and the item.
    pub fn follow(&self, list: &str) -> ReadResult<(usize, Json<'a>)> {
        let list = Json::root(self.file, self.root).get(list);
        self.index_into(&list).map(|index| (index, list.at(index)))
    }
}
