def test_no_spike_is_claimed_only_of_the_levels_that_were_compared(grovegym, tmp_path):
    (pack := tmp_path / "pack").mkdir()
    for name, gap in ("1-flat", 0), ("2-gulf", 18), ("3-hop", 1):
        floor = ("#" * 6 + "." * gap).ljust(30, "#")
        (pack / f"{name}.txt").write_text(f"{'.' * 30}\n.P{'.' * 26}F.\n{floor}\n")
    said = grovegym(f"balance pack leaf-leap {pack} --episodes 10 --workers 1")
    assert "Leaving out 2-gulf.txt, no level is a spike" in said
