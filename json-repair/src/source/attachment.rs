//! Files that go to the model beside the text.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// An image or a PDF to extract from.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    media_type: String,
    #[serde(with = "as_base64")]
    bytes: Arc<[u8]>,
}

impl Attachment {
    /// An image of a media type such as `image/png`.
    pub fn image(media_type: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            media_type: media_type.into(),
            bytes: bytes.into(),
        }
    }

    /// A PDF document.
    pub fn pdf(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::image("application/pdf", bytes)
    }

    /// The media type.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// Whether it is a PDF rather than an image.
    pub fn is_pdf(&self) -> bool {
        self.media_type == "application/pdf"
    }

    /// The file's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Attachment({}, {} bytes)",
            self.media_type,
            self.bytes.len()
        )
    }
}

/// As a list of numbers, a file would take four times its size in JSON.
mod as_base64 {
    use std::sync::Arc;

    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = STANDARD.decode(text).map_err(D::Error::custom)?;
        Ok(bytes.into())
    }
}
