# Run on each machine, with --machine_rank N and --main_process_ip ADDRESS. num_processes counts the GPUs of all.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 2
num_processes: 16
main_process_port: 29500
rdzv_backend: static
same_network: true
