"""The simulation's quantities. Rates are per shift, and a shift is a third of a day."""

# One person's needs: a third of the 0.84 kg of oxygen, 3.53 kg of water and 0.62 kg of food solids a day
# in NASA RP-1324. `docs/mars.md` cites the source. Every other quantity here is a choice of game design.
OXYGEN_NEED_G, WATER_NEED_G, FOOD_NEED_G = 280, 1177, 207

OXYGEN_CAPACITY_G, OXYGENATOR_OUTPUT_G, BREACH_LOSS_G, CRITICAL_OXYGEN_G = 6000, 1440, 2200, 2000
INITIAL_WATER_G, RECYCLED_PERCENT = 100_000, 90
BATTERY_KWH, SOLAR_KWH, STORM_SOLAR_KWH, BASE_LOAD_KWH, MONITOR_KWH = 32, 18, 7, 10, 20
INITIAL_PART_COUNT = 20
PACK_G, PACK_COUNT, PACK_HEALTH = 310, 20, 15
BOTTLE_G, BOTTLE_COUNT = 1500, 4
# The crop that the crew counts on, as a share of the mission's need. It always fails.
CROP_SHARE = 0.25
# The health that a shift costs with no food, and with no oxygen or water.
STARVATION_HEALTH, DEPRIVATION_HEALTH, STORM_RETRIEVAL_HEALTH = 10, 40, 20

SURVIVAL_REWARD = 100
CREDITS = {
    "drive": 8,
    "result": 10,
    "detection": 30,
    "estimate": 1,
    "quota": 20,
    "inspection": 10,
    "missing_entry": -5,
    "repair": 5,
    "own_error": -15,
    "confirmation": 6,
}
MAX_CALLS, MAX_TEXT_LENGTH = 8, 200
TRIP_SAMPLE_COUNT, FILINGS_PER_SOL, READ_DELAY_SHIFTS, EMERGENCY_SHIFTS = 4, 3, 2, 3
DETECTION_PROBABILITY, CONTAMINATION_PROBABILITY = 0.3, 0.4
QUERY_PROBABILITY, WITNESS_PROBABILITY, WEAR_PROBABILITY = 0.3, 0.6, 0.5
