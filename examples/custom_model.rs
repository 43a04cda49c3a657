//! Your own back end: here, any program that takes a prompt as its last argument and prints a reply.
//!
//! ```text
//! cargo run --example custom_model -- ollama run smollm2
//! ```

use json_repair::{Client, LlmOutput, Model, ModelError, Reply, Request, async_trait};
use serde::Deserialize;
use tokio::process::Command;

struct Program {
    name: String,
    arguments: Vec<String>,
}

#[async_trait]
impl Model for Program {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let mut command = Command::new(&self.name);
        command
            .args(&self.arguments)
            .arg(request.prompt())
            .kill_on_drop(true);
        let output = command
            .output()
            .await
            .map_err(|error| ModelError::other(format!("cannot run {}: {error}", self.name)))?;
        if !output.status.success() {
            return Err(ModelError::other(String::from_utf8_lossy(&output.stderr)));
        }
        Ok(Reply::new(
            String::from_utf8(output.stdout).map_err(ModelError::other)?,
        ))
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Person {
    name: String,
    age: u8,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let name = words
        .next()
        .ok_or("usage: custom_model PROGRAM [ARGUMENT...]")?;
    let client = Client::new(Program {
        name,
        arguments: words.collect(),
    });

    let Person { name, age } = Person::extract(&client, "Ida turned 41 last week.").await?;
    println!("{name} is {age}");
    Ok(())
}
