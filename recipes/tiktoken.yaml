# Rust with no Cargo.lock. Its own tests download vocabularies.
name: tiktoken
python: [3.13]
source: {pypi: tiktoken}
test:
  run: |
    python - <<'END'
    import tiktoken
    ranks = {b"a": 0, b"b": 1, b"ab": 2}
    encoding = tiktoken.Encoding("tiny", pat_str=".+", mergeable_ranks=ranks, special_tokens={})
    assert encoding.encode("aba") == [2, 0]
    END
