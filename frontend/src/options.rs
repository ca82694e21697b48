//! Compiler options as people paste them from a host program or a command line.

use clbake_lean::PushAll;

use crate::Request;

pub(crate) fn add(request: &mut Request, text: &str) -> Result<(), String> {
    let mut words = split(text)?.into_iter();
    // Whether the word before is an option that may take this one as its operand.
    let mut is_open = false;
    while let Some(word) = words.next() {
        let may_be_operand = std::mem::take(&mut is_open);
        let mut operand = |example: &str| match &word[2..] {
            "" => words
                .next()
                .ok_or_else(|| format!("`{word}` needs an operand, as in `{word} {example}`")),
            joined => Ok(joined.to_owned()),
        };
        if word.starts_with("-D") {
            request.defines.push(operand("TILE=16")?.parse()?);
        } else if word.starts_with("-I") {
            request.include.push(operand("kernels/include")?);
        } else if word.starts_with("-U") {
            let name = operand("TILE")?;
            request.defines.retain(|define| define.bare_name() != name);
        } else if let Some(version) = word.strip_prefix("-cl-std") {
            request.std = version
                .strip_prefix('=')
                .ok_or("write the version like `-cl-std=CL1.2`")?
                .parse()?;
        } else if word.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') {
            return Err(format!(
                "the option `{}` holds white space or a quote, which drivers read differently; only `-D` and `-I` may",
                word.escape_debug()
            ));
        } else if !word.starts_with('-') && !may_be_operand {
            return Err(format!(
                "`{word}` is not an option; options start with `-`, and a value with spaces needs quotes, as in `-D \"SUM=a + b\"`"
            ));
        } else {
            is_open = word.starts_with('-');
            request.options.push(word);
        }
    }
    Ok(())
}

/// Splits at white space outside quotes. A backslash escapes only a quote or a space, so that
/// Windows paths stay whole.
fn split(text: &str) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    let (mut word, mut quote): (Option<String>, _) = (None, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_escapable =
            |next: &char| matches!((next, quote), ('"', None | Some('"')) | ('\'' | ' ', None));
        let literal = match character {
            '\\' => Some(characters.next_if(is_escapable).unwrap_or('\\')),
            '"' | '\'' if quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                None
            }
            _ if character.is_whitespace() && quote.is_none() => {
                words.push_all(word.take());
                continue;
            }
            _ => Some(character),
        };
        word.get_or_insert_default().extend(literal);
    }
    if let Some(quote) = quote {
        return Err(format!(
            "the options open a {quote} quote that they do not close"
        ));
    }
    words.push_all(word);
    words.retain(|word| !word.is_empty());
    Ok(words)
}
