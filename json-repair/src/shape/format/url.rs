//! Which text is an absolute URL.
//!
//! The answer is the url crate's, short of prose. That crate follows the WHATWG standard and is
//! heavy, so the parsing is fluent-uri's, and this file holds the places where WHATWG differs from
//! RFC 3987. A host outside ASCII is not looked up in the IDNA tables.

use fluent_uri::Iri;
use fluent_uri::component::Host;

/// The schemes whose host is a domain or an IP address.
const WEB_SCHEMES: [&str; 5] = ["http", "https", "ftp", "ws", "wss"];

/// A URL parser reads "Note: none given" as the scheme `note` and a path.
pub(in crate::shape) fn is_prose(text: &str) -> bool {
    let is_only_a_label = text.find(':') == Some(text.len().saturating_sub(1));
    is_only_a_label || text.chars().any(|c| c.is_whitespace() || c.is_control())
}

pub(super) fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else {
        return false;
    };
    if is_prose(text) || Iri::parse(format!("{scheme}:")).is_err() {
        return false;
    }
    // WHATWG escapes whatever it finds in a path, query or fragment, so only the authority can fail.
    let scheme = scheme.to_ascii_lowercase();
    if WEB_SCHEMES.contains(&scheme.as_str()) {
        let authority = before_path(rest.trim_start_matches(['/', '\\']));
        return host_of(authority).is_some_and(|host| is_web_host(&host));
    }
    if scheme == "file" {
        let rest = rest.replace('\\', "/");
        let authority = before_path(rest.strip_prefix("//").unwrap_or_default());
        return authority.is_empty() || is_drive(authority) || is_file_host(authority);
    }
    match rest.strip_prefix("//") {
        Some(after_slashes) => has_opaque_authority(after_slashes),
        None => true,
    }
}

/// Under any other scheme a host may be empty, a percent sign is plain text, and a backslash is no slash.
fn has_opaque_authority(after_slashes: &str) -> bool {
    let authority = before_path(after_slashes);
    if after_slashes[authority.len()..].starts_with('\\') {
        return false;
    }
    authority.is_empty() || host_of(&authority.replace('%', "%25")).is_some()
}

fn before_path(text: &str) -> &str {
    text.split(['/', '\\', '?', '#']).next().unwrap_or_default()
}

fn is_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':' | b'|'] if letter.is_ascii_alphabetic())
}

/// A file's host has no user or port.
fn is_file_host(authority: &str) -> bool {
    let after_address = authority.rsplit(']').next().unwrap_or_default();
    !authority.contains('@')
        && !after_address.contains(':')
        && host_of(authority).is_some_and(|host| is_web_host(&host))
}

enum ParsedHost {
    Address,
    /// With its percent escapes decoded.
    Name(String),
}

/// `None` unless there is a host, and any port is a number of 16 bits.
fn host_of(authority: &str) -> Option<ParsedHost> {
    let host_and_port = authority.rsplit('@').next()?;
    let iri = Iri::parse(format!("x://{host_and_port}")).ok()?;
    let authority = iri.authority()?;
    authority.port_to_u16().ok()?;
    match authority.host_parsed() {
        Host::Ipv4 { .. } | Host::Ipv6 { .. } => Some(ParsedHost::Address),
        Host::RegName(name) if !name.is_empty() => Some(ParsedHost::Name(
            name.decode().to_string_lossy().into_owned(),
        )),
        _ => None,
    }
}

fn is_web_host(host: &ParsedHost) -> bool {
    let ParsedHost::Name(name) = host else {
        return true;
    };
    let is_forbidden = |c: char| {
        c.is_whitespace() || c.is_control() || "#%/:<>?@[\\]^|\u{fffd}：／？＃＠…".contains(c)
    };
    if name.contains(is_forbidden) {
        return false;
    }
    let labels: Vec<_> = name.strip_suffix('.').unwrap_or(name).split('.').collect();
    let last = labels[labels.len() - 1];
    let is_digits = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit());
    let ends_in_a_number = is_digits || address_part(last).is_some();
    !ends_in_a_number || is_short_ipv4(&labels)
}

/// An IPv4 address may have fewer than four parts, of which the last fills the bytes that are left.
fn is_short_ipv4(labels: &[&str]) -> bool {
    let parts: Option<Vec<u32>> = labels.iter().copied().map(address_part).collect();
    let Some([leading @ .., last]) = parts.as_deref() else {
        return false;
    };
    leading.len() < 4
        && leading.iter().all(|part| *part < 256)
        && *last <= u32::MAX >> (8 * leading.len())
}

fn address_part(label: &str) -> Option<u32> {
    if label.contains('+') {
        return None;
    }
    match label.to_ascii_lowercase().strip_prefix("0x") {
        Some("") => Some(0),
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok(),
        None if label.starts_with('0') => u32::from_str_radix(label, 8).ok(),
        None => label.parse().ok(),
    }
}
