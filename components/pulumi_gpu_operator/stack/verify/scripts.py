"""The shell scripts that the tests' pods run. Only numbers and names of our own are put into them."""

from collections.abc import Iterable

from .parsers import CANNOT_START

# The figure is an average over all sizes, so only large ones are sent.
_ALL_REDUCE = "/opt/nccl-tests/build/all_reduce_perf -b 1G -e 4G -f 2"
_SSH_PORT = 2222
_TRIES_TO_MEET = 450


def cuda(devices: int) -> str:
    """The program uses only the first device that it sees."""
    if devices == 1:
        return "vectorAdd"
    indices = " ".join(map(str, range(devices)))
    return f"""\
for gpu in {indices}; do
  CUDA_VISIBLE_DEVICES=$gpu vectorAdd || {{ status=$?; echo "Failed on GPU $gpu"; exit $status; }}
done
"""


def dcgm(level: int) -> str:
    return f"nv-hostengine || exit {CANNOT_START}\ndcgmi diag --run {level} --json\n"


def nccl_within_node(gpus: int) -> str:
    return f"{_ALL_REDUCE} -g {gpus}"


def nccl_across_nodes(job: str, gpus: int, variables: Iterable[str]) -> str:
    """Both pods run sshd, and the first runs mpirun.

    The first logs in with its host key, which both learn from its sshd. So no key is stored in the cluster.
    """
    first, second = (f"{job}-{index}.{job}" for index in (0, 1))
    exports = " ".join(f"-x {name}" for name in ("PATH", "LD_LIBRARY_PATH", *variables))
    return f"""\
retry() {{
  tries=0
  until "$@"; do
    tries=$((tries + 1))
    [ $tries -lt {_TRIES_TO_MEET} ] || {{ echo "The two pods cannot reach each other"; exit {CANNOT_START}; }}
    sleep 2
  done
}}
trust_first() {{
  ssh-keyscan -p {_SSH_PORT} -t ed25519 {first} 2>/dev/null | grep -o 'ssh-ed25519 .*' >/tmp/trusted
}}
mkdir -p /run/sshd && ssh-keygen -q -t ed25519 -N '' -f /tmp/key || exit {CANNOT_START}
/usr/sbin/sshd -f /dev/null -p {_SSH_PORT} -h /tmp/key -o AuthorizedKeysFile=/tmp/trusted -o StrictModes=no \\
  -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no -o UsePAM=yes || exit {CANNOT_START}
retry trust_first
if [ "$JOB_COMPLETION_INDEX" != 0 ]; then
  until [ -e /tmp/done ]; do sleep 1; done
  exit 0
fi
options="-p {_SSH_PORT} -i /tmp/key -o BatchMode=yes -o StrictHostKeyChecking=no -o LogLevel=QUIET"
retry ssh $options {second} true
mpirun --allow-run-as-root --host {first}:{gpus},{second}:{gpus} -np {2 * gpus} --bind-to none \\
  --mca plm_rsh_args "$options" --mca orte_keep_fqdn_hostnames 1 \\
  --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include eth0 \\
  {exports} {_ALL_REDUCE} -g 1 || exit
ssh $options {second} touch /tmp/done
exit 0
"""
