//! Values as words that a link can carry. All ranks are of one version, so the layout is free to change.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind};

pub(super) trait Message: Serialize + DeserializeOwned {
    fn to_words(&self) -> Vec<u64> {
        let bytes = postcard::to_allocvec(self).expect("a message holds only what postcard can write");
        bytemuck::pod_collect_to_vec(&bytes)
    }

    /// Decodes a message from the start of `words`, and ignores any words after it.
    fn from_words(words: &[u64]) -> Self {
        postcard::from_bytes(bytemuck::cast_slice(words)).expect("all ranks are of one version")
    }
}

impl<T: Serialize + DeserializeOwned> Message for T {}

/// What other ranks learn of an error.
#[derive(Serialize, Deserialize)]
pub(super) struct RankFailure {
    kind: ErrorKind,
    cause: String,
}

impl RankFailure {
    pub fn of(error: &Error) -> RankFailure {
        RankFailure { kind: error.kind(), cause: error.message().to_owned() }
    }

    pub fn into_error(self) -> Error {
        Error::new(self.kind, self.cause)
    }
}

/// For `#[serde(with)]`, on a rule or a kernel.
pub(super) mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&value.to_string())
    }

    pub fn deserialize<'a, T: FromStr<Err: Display>, D: Deserializer<'a>>(deserializer: D) -> Result<T, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
