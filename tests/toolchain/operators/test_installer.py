"""The .run file."""

import pytest


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(example, folder, *options, package=None):
    command = [package or example.run_file, "--quiet", "--nox11", *options]
    return example.toolchain.run(*command, cwd=folder, ASCEND_OPP_PATH=str(folder / "default"))


def test_an_install_is_the_extracted_folder_and_its_script(example, tmp_path):
    assert run(example, tmp_path, "--noexec", "--extract=out").returncode == 0
    assert run(example, tmp_path, "--check").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert run(example, tmp_path).stdout.endswith("\nSUCCESS\n")
    installed = files_in(tmp_path / "default/vendors")
    del installed["customize/bin/set_env.bash"]
    assert installed == files_in(tmp_path / "out/packages/vendors")


def test_installing_again_replaces_the_vendor_and_leaves_its_neighbours(example, tmp_path):
    vendors = tmp_path / "it's here/vendors"
    run(example, tmp_path, f"--install-path={vendors.parent}")
    (vendors / "customize/stale").touch()
    (vendors / "other").mkdir()
    assert run(example, tmp_path, f"--install-path={vendors.parent}").returncode == 0
    assert sorted(path.name for path in vendors.iterdir()) == ["customize", "other"]
    assert not (vendors / "customize/stale").exists()

    moved = (vendors / "customize").rename(tmp_path / "moved")
    script = 'source "$0"; echo "$ASCEND_CUSTOM_OPP_PATH $LD_LIBRARY_PATH"'
    done = example.toolchain.check("bash", "-c", script, moved / "bin/set_env.bash", cwd=tmp_path, LD_LIBRARY_PATH="")
    assert done.stdout == f"{moved} {moved}/op_api/lib\n"


@pytest.mark.parametrize("damage", ["end", "half", "script", "byte"])
def test_a_damaged_package_installs_nothing(example, tmp_path, damage):
    whole = example.run_file.read_bytes()
    changed = whole[:-900] + bytes([whole[-900] ^ 1]) + whole[-899:]
    package = tmp_path / "damaged.run"
    package.write_bytes({"end": whole[:-1], "half": whole[:9000], "script": whole[:300], "byte": changed}[damage])
    package.chmod(0o755)
    assert run(example, tmp_path, package=package).returncode != 0
    assert list(tmp_path.iterdir()) == [package]


@pytest.mark.parametrize(
    ("existing", "option", "message"),
    [
        ("cann/opp/built-in/op_impl/file", "--install-path={}/cann/opp", "real CANN"),
        ("cann/compiler/version.info", "--install-path={}/cann/new/opp", "real CANN"),
        ("cann/opp/version.info", "--install-path={}/link", "real CANN"),
        ("own/vendors/customize/version.info", "--install-path={}/own", "is left as it is"),
        ("file", "--install-path=relative", "absolute"),
        ("file", "--install-path=", "absolute"),
        ("file", "--uninstall", "unknown option"),
    ],
)
def test_the_installer_refuses(example, tmp_path, existing, option, message):
    (tmp_path / existing).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / existing).touch()
    (tmp_path / "link").symlink_to("cann/opp")
    done = run(example, tmp_path, option.format(tmp_path))
    assert done.returncode == 1
    assert message in done.stderr
    assert list(files_in(tmp_path)) == [existing]
