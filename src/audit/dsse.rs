//! DSSE envelopes, signed with Ed25519, and the keys for them.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use super::sha256;
use crate::project::text;
use crate::run::platform;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signed>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    #[serde(default)]
    keyid: String,
    sig: String,
}

impl Envelope {
    pub fn sign(body: &[u8], key: &SigningKey) -> Self {
        let sig = STANDARD.encode(key.sign(&signed_bytes(body)).to_bytes());
        let signatures = vec![Signed { keyid: sha256(key.verifying_key().as_bytes()), sig }];
        Self { payload_type: PAYLOAD_TYPE.to_owned(), payload: STANDARD.encode(body), signatures }
    }

    pub fn body(&self) -> Result<Vec<u8>> {
        ensure!(self.payload_type == PAYLOAD_TYPE, "its payload is not an in-toto statement");
        decode(&self.payload).context("its payload is not base64")
    }

    pub fn is_signed_by(&self, key: &VerifyingKey) -> bool {
        let Ok(message) = self.body().map(|body| signed_bytes(&body)) else { return false };
        let mut signatures =
            self.signatures.iter().filter_map(|signed| Signature::from_slice(&decode(&signed.sig)?).ok());
        signatures.any(|signature| key.verify_strict(&message, &signature).is_ok())
    }
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(body: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), body.len()).as_bytes(), body].concat()
}

/// Standard or URL-safe.
fn decode(text: &str) -> Option<Vec<u8>> {
    STANDARD_NO_PAD.decode(text.trim_end_matches('=').replace('-', "+").replace('_', "/")).ok()
}

/// Writes a new private key to `path` and its public key beside it, whose path is returned. Neither may exist.
pub fn generate_key(path: &Path) -> Result<PathBuf> {
    let public_path = path.with_added_extension("pub");
    for file in [path, &public_path] {
        ensure!(file.symlink_metadata().is_err(), "{} exists, and is not overwritten", file.display());
    }
    let mut secret_key = [0; 32];
    getrandom::fill(&mut secret_key).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    // Without the public half, which OpenSSL 3.0 cannot read.
    let private = KeypairBytes { secret_key, public_key: None }
        .to_pkcs8_pem(LineEnding::LF)
        .map_err(|error| anyhow!("{error}"))?;
    let public = SigningKey::from_bytes(&secret_key)
        .verifying_key()
        .to_public_key_pem(LineEnding::LF)
        .map_err(|error| anyhow!("{error}"))?;
    let written = platform::private_file()
        .write(true)
        .create_new(true)
        .open(path)
        .and_then(|mut file| file.write_all(private.as_bytes()));
    written
        .and_then(|()| std::fs::write(&public_path, public))
        .with_context(|| format!("cannot write the key {}", path.display()))?;
    Ok(public_path)
}

pub fn private_key(path: &Path) -> Result<SigningKey> {
    let key = SigningKey::from_pkcs8_pem(read_key(path)?.trim());
    key.map_err(|_| {
        anyhow!("{} is not an Ed25519 private key in PEM; `guard receipt --keygen` makes one", path.display())
    })
}

pub fn public_key(path: &Path) -> Result<VerifyingKey> {
    VerifyingKey::from_public_key_pem(read_key(path)?.trim())
        .map_err(|_| anyhow!("{} is not an Ed25519 public key in PEM", path.display()))
}

fn read_key(path: &Path) -> Result<text::Text> {
    text::read(path).with_context(|| format!("cannot read the key {}", path.display()))
}
