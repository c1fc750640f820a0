"""Finding CANN, and getting its environment."""

import shutil

import pytest

from tests.machine import lists, program
from tests.standins import cann

PRINT_ENVIRONMENT = program("for (char** entry = environ; *entry; ++entry) puts(*entry);")


def chosen(machine, *arguments, **options):
    return machine("env", *arguments, **options).json["toolchain"]


def test_a_machine_with_no_sign_of_cann_gets_the_bundled_toolchain(bare):
    assert chosen(bare)["kind"] == "bundled"


@pytest.mark.parametrize("sign", ["npu-smi", "device node", "driver"])
def test_a_host_with_an_npu_and_no_cann_is_an_error(bare, sign):
    if sign == "npu-smi":
        bare.add_npus()
    else:
        cann.write(bare.sysroot / "dev/davinci0" if sign == "device node" else bare.ascend / "driver/version.info", "")
    reply = bare("env")
    assert reply.code == 3 and "no CANN install" in reply.error
    assert chosen(bare, "--cann", "Bundled")["kind"] == "bundled"


@pytest.mark.parametrize("layout", [cann.install, cann.install_old])
@pytest.mark.parametrize("place", ["system", "user", "conda", "record", "active", "path"])
def test_every_place_is_searched_in_both_layouts(bare, place, layout):
    elsewhere = bare.folder / "opt"
    roots = {"system": bare.ascend, "user": bare.home / "Ascend", "conda": elsewhere / "Ascend"}
    home = layout(roots.get(place, elsewhere), "8.3.RC1")
    if place == "record":
        cann.write(bare.sysroot / "etc/Ascend/ascend_cann_install.info", f"Install_Path={elsewhere}\n")
    variables = {
        "conda": {"CONDA_PREFIX": elsewhere},
        "active": {"ASCEND_HOME_PATH": home},
        "path": {"PATH": f"{home}/bin:{bare.env['PATH']}"},
    }
    assert chosen(bare, env=variables.get(place))["version"] == "8.3.RC1"


def test_cann_option_takes_a_root_a_folder_a_script_or_a_version(bare):
    old = cann.install_old(bare.ascend, "8.0.RC3", default=False)
    cann.install_old(bare.ascend, "8.1.RC1")
    beta = cann.install(bare.ascend, "9.1.0-beta.3", default=False)
    cann.install(bare.ascend, "9.1.0", default=False)
    cann.install(bare.ascend, "9.0.1")
    expected = {
        bare.ascend: "9.0.1",
        bare.ascend / "cann": "9.0.1",
        beta: "9.1.0-beta.3",
        beta / "set_env.sh": "9.1.0-beta.3",
        bare.ascend / "ascend-toolkit": "8.1.RC1",
        bare.ascend / "ascend-toolkit/set_env.sh": "8.1.RC1",
        old / cann.MACHINE / "script/set_env.sh": "8.0.RC3",
        "9": "9.1.0",
        "9.1.0.beta.3": "9.1.0-beta.3",
        "8.0.rc3": "8.0.RC3",
    }
    assert {wanted: chosen(bare, "--cann", wanted)["version"] for wanted in expected} == expected
    listed = [it["version"] for it in bare("doctor").json["toolchains"] if it["kind"] == "cann"]
    assert listed == ["9.0.1", "8.1.RC1", "9.1.0", "9.1.0-beta.3", "8.0.RC3"]
    missing = bare("env", "--cann", "7.0")
    assert missing.code == 3 and "9.0.1" in missing.error


def test_the_flag_beats_the_variable_the_config_and_the_active_install(bare):
    homes = {version: cann.install(bare.ascend, version) for version in ("8.5.0", "9.0.0", "9.0.1", "9.1.0", "9.2.0")}
    variables = {"ASCEND_HOME_PATH": homes["8.5.0"]}
    assert chosen(bare, env=variables)["version"] == "8.5.0"
    (bare.work / "ascrun.toml").write_text('cann = "9.0.0"')
    assert chosen(bare, env=variables)["version"] == "9.0.0"
    variables["ASCRUN_CANN"] = "9.0.1"
    assert chosen(bare, env=variables)["version"] == "9.0.1"
    assert chosen(bare, "--cann", "9.1.0", env=variables)["version"] == "9.1.0"


def test_another_package_with_a_set_env_script_is_no_toolkit(host):
    cann.write(host.ascend / "nnal/atb/set_env.sh", "export ATB_HOME_PATH=/x")
    assert host("env", "--cann", host.ascend / "nnal/atb/set_env.sh").code == 3


def test_no_path_of_an_install_sourced_earlier_reaches_a_stage(host):
    others = [cann.install(host.folder / "other", "9.0.1"), cann.install_old(host.folder / "older")]
    project = host.project({"main.asc": PRINT_ENVIRONMENT})
    reply = host.bash(
        f"""set +e; source {others[1]}/../set_env.sh >/dev/null; source {others[0]}/set_env.sh >/dev/null
        export DDK_PATH={others[0]} LD_LIBRARY_PATH=/gone/cann-8.5.0/lib64:/my/libs:$LD_LIBRARY_PATH
        ascrun run {project} --mode cpu --cann 9.1.0 --json"""
    )
    seen = dict(line.partition("=")[::2] for line in reply.log().splitlines())
    assert not [value for value in seen.values() if f"{host.folder}/o" in value]
    assert seen["ASCEND_HOME_PATH"] == str(host.cann)
    assert seen["LD_LIBRARY_PATH"] == f"{host.cann}/lib64:/my/libs"
    assert not cann.calls(others[0]) and cann.calls(host.cann)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda home: home.rename(home.with_name("cann-9.1.1")), "does not exist"),
        (lambda home: (home / "set_env.sh").unlink(), "no set_env.sh"),
        (lambda home: (home / "set_env.sh").write_text("echo missing info file; exit 1"), "missing info file"),
        (lambda home: (home / "set_env.sh").write_text("true"), "did not set ASCEND_HOME_PATH"),
    ],
)
def test_a_broken_install_is_an_error_and_never_falls_back(host, damage, said):
    damage(host.cann)
    reply = host("build", host.project(), "--mode", "cpu")
    assert reply.code == 3 and said in reply.text and "broken CANN install" in reply.text


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_install_is_named_as_such(host, how):
    how(host.cann, host.folder / "cann-9.1.0")
    reply = host("env", "--cann", host.folder / "cann-9.1.0")
    assert reply.code == 3 and "moved" in reply.error


@pytest.mark.parametrize("value", [".", "/gone/cann"])
def test_a_bad_active_install_is_an_error(bare, value):
    assert bare("env", env={"ASCEND_HOME_PATH": value}).code == 3


def test_env_gives_a_shell_the_same_environment_and_can_be_repeated(bare):
    home = cann.install(bare.folder / "昇腾 it's")
    cann.write(home / "set_env.sh", (home / "set_env.sh").read_text() + "export ODD='$(false) \"x\"'\n")
    reply = bare.bash(
        'eval "$(ascrun env --cann "$H")"; first=$PATH; eval "$(ascrun env)"; [ "$first" = "$PATH" ]; '
        'command -v bisheng; echo "$ODD"; echo "$PYTHONPATH"',
        env={"H": home},
    )
    assert reply.out.splitlines() == [f"{home}/bin/bisheng", '$(false) "x"', f"{home}/python/site-packages"]


def test_a_host_with_no_driver_gets_its_stub_which_never_hides_a_real_one(bare):
    home = bare.add_cann()
    cann.need_driver(home)
    source = program('printf("driver: %s\\ntest pass!", aclDriver());', 'extern "C" const char* aclDriver();')
    project = bare.project({"main.asc": source, "CMakeLists.txt": lists("target_link_libraries(demo ascendcl)")})
    assert bare("build", project).outcome == ("built", 0)
    inherited = {"LD_LIBRARY_PATH": home / cann.MACHINE / "devlib"}
    for variables in ({}, inherited):
        assert "driver: stub\n" in bare("run", project, "-m", "sim", env=variables).log()

    cann.write(bare.sysroot / "etc/ld.so.cache", "libascend_hal.so\0/usr/lib64/libascend_hal.so\0")
    assert bare.bash('eval "$(ascrun env)"; echo $LD_LIBRARY_PATH', env=inherited).out == f"{home}/lib64\n"
    real = 'const char* halName(void) { return "real"; }'
    cann.shared_library(bare.ascend / "driver/lib64/driver/libascend_hal.so", real)
    for variables in ({}, inherited):
        assert "driver: real\n" in bare("run", project, "-m", "sim", env=variables).log()


def test_doctor_names_each_fault_with_its_fix(host):
    healthy = host("doctor")
    names = {check["name"] for check in healthy.json["checks"]}
    assert healthy.code == 0
    assert names >= {"bisheng", "msopgen", "simulator", "cmake", "C++ headers", "python", "driver", "devices"}
    (host.cann / cann.MACHINE / "ccec_compiler/bin/bisheng").unlink()
    cann.write(host.cann / "bin/msopgen", "#!/gone/python3.7\n")
    host.add_npus(says="dcmi module initialize failed. ret is -8005")
    broken = host("doctor", env={"CXX": "false"})
    faults = {check["name"]: check for check in broken.json["checks"] if check["status"] in ("error", "warning")}
    assert broken.code == 3 and all(check["fix"] for check in faults.values())
    assert {"bisheng", "C++ headers"} <= faults.keys()
    assert "-8005" in faults["devices"]["detail"] and "/gone/python3.7" in faults["msopgen"]["detail"]
