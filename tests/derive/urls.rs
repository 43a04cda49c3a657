//! The `url` rule gives the url crate's answer, short of prose.

use json_repair::LlmOutput;
use json_repair_tests::seeds;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, LlmOutput)]
struct Link(#[llm(url)] String);

#[track_caller]
fn assert_agrees(text: &str) -> bool {
    let reply = json!(text).to_string();
    let is_url = url::Url::parse(text).is_ok() && !text.ends_with(':');
    assert_eq!(
        Link::parse_reply(&reply).is_ok(),
        is_url,
        "the rule on {text}"
    );
    assert_eq!(
        url::Url::parse_reply(&reply).is_ok(),
        is_url,
        "the type on {text}"
    );
    is_url
}

#[test]
fn real_urls_are_taken() {
    let urls = "https://de.wikipedia.org/wiki/Köln https://例え.jp/パス?q=値#節 http://münchen.de:8080 \
        https://fonts.googleapis.com/css?family=Lato|Open+Sans https://a.example/?ids[]=1&f={x} \
        https://a.example/100% https://user:p@ss@a.example/ http://[::1]:80/ http://127.0.0.1:65535 \
        mailto:ada@example.com tel:+1-555-0100 urn:isbn:0451450523 file:///C:/notes.txt \
        data:text/plain;base64,SGk= postgres://db:5432/app s3://bucket/key https://a.example/#/a#b \
        HTTPS://EXAMPLE.COM https://xn--mnchen-3ya.de https://my_host.example";
    for url in urls.split(' ') {
        assert!(assert_agrees(url), "{url}");
    }
}

#[test]
fn generated_urls_get_the_same_answer() {
    let parts = [
        "http: https: https: FTP: ws: file: git+ssh: app: 1x: é: : www",
        "// // // // / /// \\\\ ",
        "   user@ user:pw@ é@ a@b@ @",
        "example.com a.b. münchen.de 例え.jp localhost 10.0.0.1 999.1.1.1 1.2.3 1.2.3.4.5 0x7f.1 a.09 \
         4294967296 [::1] [::g] [::1 [v1.a] a_b a..b a%41 a%2Fb a<b a^b a|b (a) ",
        "    :80 :0 :65535 :65536 :99999 :000080 :-1 :8a :80:80",
        " / /a/b /é /a|b /%zz /../x /a\\b //a",
        "  ?a=1 ?q=é&r[]={} ?",
        "  #top #a#b #é",
    ];
    let parts = parts.map(|choices| choices.split(' ').collect::<Vec<_>>());
    let mut taken = 0;
    for mut rng in seeds(5000) {
        let text: String = parts
            .iter()
            .map(|choices| choices[rng.usize(..choices.len())])
            .collect();
        taken += usize::from(assert_agrees(&text));
    }
    assert!(taken > 0);
}

#[test]
fn prose_is_no_url() {
    for prose in [
        "Note: none given",
        "Note:",
        "See https://a.example",
        "https://a.example/ is the site",
        "example.com",
        "",
    ] {
        let reply = json!(prose).to_string();
        assert!(Link::parse_reply(&reply).is_err(), "{prose}");
        assert!(url::Url::parse_reply(&reply).is_err(), "{prose}");
    }
}
