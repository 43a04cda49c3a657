//! The providers, as data.
#![cfg_attr(
    not(all(feature = "openai", feature = "anthropic", feature = "gemini")),
    allow(dead_code, unused_imports)
)]

use crate::model::{Mode, ModeSupport};
use crate::provider::connect::needs_feature;
use crate::provider::wire::{self, Wire};
use crate::session::Error;
use crate::shape::Dialect;

pub(super) struct Preset {
    pub name: &'static str,
    pub wire: &'static dyn Wire,
    /// What is spoken instead at a base URL that ends with a version, such as `/v1`.
    pub versioned_wire: Option<&'static dyn Wire>,
    /// Empty where every account has its own.
    pub base_url: &'static str,
    pub base_url_var: &'static str,
    /// The API's version path, added to a base URL that does not end with it.
    pub api_path: &'static str,
    /// The first that is set is used.
    pub key_vars: &'static [&'static str],
    /// Any other than `authorization` takes the bare key.
    pub key_header: &'static str,
    /// The default base URL is of no use without a key.
    pub needs_key: bool,
    pub headers: &'static [(&'static str, &'static str)],
    /// Headers, each with the variable that sets it.
    pub header_vars: &'static [(&'static str, &'static str)],
    pub modes: &'static [ModeSupport],
    /// At another base URL, where the server behind it is unknown.
    pub modes_elsewhere: Option<&'static [ModeSupport]>,
}

const fn schema(dialect: Dialect) -> ModeSupport {
    ModeSupport::new(Mode::Schema, dialect)
}

const fn tool(dialect: Dialect) -> ModeSupport {
    ModeSupport::new(Mode::Tool, dialect.with_object_root())
}

const JSON: ModeSupport = ModeSupport::JSON;
const PROMPT: ModeSupport = ModeSupport::PROMPT;

const fn hosted(
    name: &'static str,
    wire: &'static dyn Wire,
    base_url: &'static str,
    modes: &'static [ModeSupport],
) -> Preset {
    Preset {
        name,
        wire,
        versioned_wire: None,
        base_url,
        base_url_var: "",
        api_path: "",
        key_vars: &[],
        key_header: "authorization",
        needs_key: true,
        headers: &[],
        header_vars: &[],
        modes,
        modes_elsewhere: None,
    }
}

#[cfg(feature = "openai")]
const OPENAI_FAMILY: &[Preset] = {
    use wire::openai::ChatCompletions as Chat;
    const SHOWN: &[ModeSupport] = &[
        schema(Dialect::OPENAI).showing_schema(),
        tool(Dialect::OPENAI).showing_schema(),
        JSON,
        PROMPT,
    ];
    const UNSHOWN: &[ModeSupport] = &[schema(Dialect::OPENAI), tool(Dialect::OPENAI), JSON, PROMPT];
    const GRAMMAR: &[ModeSupport] = &[
        schema(Dialect::GRAMMAR),
        tool(Dialect::GRAMMAR),
        JSON,
        PROMPT,
    ];
    const NO_SCHEMA: &[ModeSupport] = &[tool(Dialect::OPENAI), JSON, PROMPT];
    const fn self_hosted(
        name: &'static str,
        base_url: &'static str,
        base_url_var: &'static str,
        key_vars: &'static [&'static str],
    ) -> Preset {
        Preset {
            base_url_var,
            api_path: "/v1",
            key_vars,
            needs_key: false,
            ..hosted(name, &Chat::SELF_HOSTED, base_url, GRAMMAR)
        }
    }
    &[
        Preset {
            base_url_var: "OPENAI_BASE_URL",
            key_vars: &["OPENAI_API_KEY"],
            header_vars: &[
                ("openai-organization", "OPENAI_ORG_ID"),
                ("openai-project", "OPENAI_PROJECT_ID"),
            ],
            modes_elsewhere: Some(UNSHOWN),
            ..hosted("openai", &Chat::OPENAI, "https://api.openai.com/v1", SHOWN)
        },
        Preset {
            base_url_var: "AZURE_OPENAI_ENDPOINT",
            api_path: "/openai/v1",
            key_vars: &["AZURE_OPENAI_API_KEY"],
            key_header: "api-key",
            ..hosted("azure", &Chat::OPENAI, "", SHOWN)
        },
        Preset {
            base_url_var: "OPENROUTER_BASE_URL",
            key_vars: &["OPENROUTER_API_KEY"],
            ..hosted(
                "openrouter",
                &Chat {
                    is_router: true,
                    limit_field: "max_tokens",
                    ..Chat::OPENAI
                },
                "https://openrouter.ai/api/v1",
                UNSHOWN,
            )
        },
        Preset {
            base_url_var: "GROQ_BASE_URL",
            api_path: "/openai/v1",
            key_vars: &["GROQ_API_KEY"],
            ..hosted(
                "groq",
                &Chat {
                    asks_stream_usage: false,
                    ..Chat::OPENAI
                },
                "https://api.groq.com",
                UNSHOWN,
            )
        },
        Preset {
            base_url_var: "DEEPSEEK_BASE_URL",
            key_vars: &["DEEPSEEK_API_KEY"],
            ..hosted(
                "deepseek",
                &Chat {
                    limit_field: "max_tokens",
                    ..Chat::OPENAI
                },
                "https://api.deepseek.com",
                NO_SCHEMA,
            )
        },
        Preset {
            wire: &wire::ollama::Chat,
            versioned_wire: Some(&Chat::SELF_HOSTED),
            api_path: "",
            ..self_hosted(
                "ollama",
                "http://127.0.0.1:11434",
                "OLLAMA_HOST",
                &["OLLAMA_API_KEY"],
            )
        },
        self_hosted(
            "llamacpp",
            "http://127.0.0.1:8080",
            "LLAMACPP_BASE_URL",
            &["LLAMA_API_KEY"],
        ),
        self_hosted(
            "vllm",
            "http://127.0.0.1:8000",
            "VLLM_BASE_URL",
            &["VLLM_API_KEY"],
        ),
    ]
};

#[cfg(feature = "anthropic")]
const ANTHROPIC: &[Preset] = &[Preset {
    base_url_var: "ANTHROPIC_BASE_URL",
    api_path: "/v1",
    key_vars: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    // The later version refuses a temperature on every model.
    headers: &[("anthropic-version", "2023-06-01")],
    ..hosted(
        "anthropic",
        &wire::anthropic::Messages,
        "https://api.anthropic.com",
        &[
            schema(Dialect::ANTHROPIC).showing_schema(),
            tool(Dialect::ANTHROPIC).showing_schema(),
            PROMPT,
        ],
    )
}];

#[cfg(feature = "gemini")]
const GEMINI: &[Preset] = &[Preset {
    base_url_var: "GOOGLE_GEMINI_BASE_URL",
    api_path: "/v1",
    key_vars: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    key_header: "x-goog-api-key",
    ..hosted(
        "gemini",
        &wire::gemini::GenerateContent,
        "https://generativelanguage.googleapis.com",
        &[
            schema(Dialect::GEMINI),
            tool(Dialect::GEMINI).showing_schema(),
            JSON,
            PROMPT,
        ],
    )
}];

const FAMILIES: &[&[Preset]] = &[
    #[cfg(feature = "openai")]
    OPENAI_FAMILY,
    #[cfg(feature = "anthropic")]
    ANTHROPIC,
    #[cfg(feature = "gemini")]
    GEMINI,
];

const NAMES: [&str; 11] = [
    "openai",
    "anthropic",
    "gemini",
    "azure",
    "openrouter",
    "groq",
    "deepseek",
    "ollama",
    "llamacpp",
    "vllm",
    "local",
];

pub(super) fn find(provider: &str) -> Result<&'static Preset, Error> {
    let name = provider.to_ascii_lowercase().replace(['.', '-'], "");
    FAMILIES
        .iter()
        .copied()
        .flatten()
        .find(|preset| preset.name == name)
        .ok_or_else(|| match name.as_str() {
            "local" => {
                Error::config("a `local/` model has no server to set up: use `Client::connect`")
            }
            "anthropic" | "gemini" => needs_feature(&name, &name),
            _ if NAMES.contains(&name.as_str()) => needs_feature(&name, "openai"),
            _ => Error::config(format!(
                "unknown provider {provider:?}; the known ones are {}",
                NAMES.join(", ")
            )),
        })
}
