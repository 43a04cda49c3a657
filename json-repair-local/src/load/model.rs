//! What a model's files are loaded into.

use anyhow::Result;

use crate::chat::ChatTemplate;
use crate::grammar::Compiler;
use crate::network::Network;
use crate::vocabulary::Vocabulary;

/// The parts of a model, none of which a call changes.
pub(crate) struct Model {
    pub network: Network,
    pub vocabulary: Vocabulary,
    pub template: ChatTemplate,
    pub compiler: Compiler,
}

impl Model {
    pub fn new(network: Network, vocabulary: Vocabulary, template: ChatTemplate) -> Result<Self> {
        Ok(Self {
            compiler: Compiler::new(&vocabulary)?,
            network,
            vocabulary,
            template,
        })
    }
}
