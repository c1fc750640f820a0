python3 scripts/gen_data.py
./scale
python3 scripts/verify_result.py output/output_z.bin output/golden.bin
